import os
import tempfile

# Set before jax is imported. Without these, libtpu asks the cloud metadata server which TPU it is on.
os.environ.update(
    TPU_SKIP_MDS_QUERY="1",
    ENABLE_RUNTIME_UPTIME_TELEMETRY="0",
    TPU_ACCELERATOR_TYPE="v5litepod-4",
    TPU_WORKER_HOSTNAMES="localhost",
    TPU_WORKER_ID="0",
    JAX_PLATFORMS="cpu",
    ALLOW_MULTIPLE_LIBTPU_LOAD="1",
    TPU_LOG_DIR=tempfile.gettempdir(),
)
