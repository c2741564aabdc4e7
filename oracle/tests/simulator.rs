//! The thread-level simulator, on small kernels in the `llvm` dialect.

use plumbline_ir::{Attr, Module, Source, Type, parse_to_run};
use plumbline_oracle::{Interpreter, Mismatch, Stop, Verdict};

const BARRIER: &str = r#""nvvm.barrier0"() : () -> ()"#;
const RACE: &str = "undefined behaviour: warps race on shared memory for lack of a barrier";

/// Each of `threads` threads gets `%tid`, and `%x` from the first buffer. It stores `%r` to the second.
struct Kernel {
    warp_size: usize,
    threads: usize,
    body: String,
}

fn nvidia(warps: usize, body: &str) -> Kernel {
    Kernel { warp_size: 32, threads: 32 * warps, body: body.into() }
}

fn amd(warps: usize, body: &str) -> Kernel {
    Kernel { warp_size: 64, threads: 64 * warps, body: body.into() }
}

fn element(name: &str, base: &str, index: &str, space: u32) -> String {
    format!("{name} = llvm.getelementptr {base}[{index}] : (!llvm.ptr<{space}>, i32) -> !llvm.ptr<{space}>, i32\n")
}

fn store_shared(value: &str, index: &str) -> String {
    let pointer = format!("%to_{}_{}", &index[1..], &value[1..]);
    element(&pointer, "%shared", index, 3) + &format!("llvm.store {value}, {pointer} : i32, !llvm.ptr<3>\n")
}

fn load_shared(name: &str, index: &str) -> String {
    element(&format!("{name}_from"), "%shared", index, 3)
        + &format!("{name} = llvm.load {name}_from : !llvm.ptr<3> -> i32\n")
}

fn assembly(text: &str, constraints: &str, operands: &str, signature: &str) -> String {
    format!(r#""llvm.inline_asm"({operands}) <{{asm_string = "{text}", constraints = "{constraints}"}}> : {signature}"#)
        + "\n"
}

impl Kernel {
    fn module(&self) -> Module {
        let Kernel { warp_size, threads, body } = self;
        let id = if *warp_size == 32 { "nvvm.read.ptx.sreg.tid.x" } else { "rocdl.workitem.id.x" };
        let constants =
            [0, 1, 2, 3, 4, 7, 8, 16, 31, 32, 63].map(|n| format!("%c{n} = llvm.mlir.constant({n} : i32) : i32\n"));
        let text = format!(
            r#"module attributes {{"ttg.num-warps" = {} : i32, "ttg.threads-per-warp" = {warp_size} : i32, ttg.shared = 512 : i32}} {{
            llvm.mlir.global external @smem() {{addr_space = 3 : i32}} : !llvm.array<0 x i8>
            llvm.func @k(%in: !llvm.ptr<1>, %out: !llvm.ptr<1>, %scratch: !llvm.ptr<1>) {{
              {}%all = llvm.mlir.constant(-1 : i32) : i32
              %shared = llvm.mlir.addressof @smem : !llvm.ptr<3>
              %tid = "{id}"() : () -> i32
              {}{}%x = llvm.load %from : !llvm.ptr<1> -> i32
              {body}
              llvm.store %r, %to : i32, !llvm.ptr<1>
              llvm.return
            }} }}"#,
            threads / warp_size,
            constants.concat(),
            element("%from", "%in", "%tid", 1),
            element("%to", "%out", "%tid", 1),
        );
        let source = Source::new("test", &text);
        parse_to_run(&source.pieces()[0])
            .unwrap_or_else(|error| panic!("{}", source.message(error.offset, &error.message)))
    }

    /// Thread `t` gets `100 + t`.
    fn inputs(&self) -> [Attr; 2] {
        let ty = Type::tensor(&[self.threads as i64], Type::I32);
        [Attr::dense(ty.clone(), (100..).take(self.threads).collect()), Attr::splat(&ty, 0)]
    }

    /// What the threads store, or why they do not.
    fn run(&self) -> String {
        match Interpreter::new(&self.module()).run("k", &self.inputs()) {
            Ok(run) => run.outputs[1].to_string(),
            Err(stop) => stop.to_string(),
        }
    }

    #[track_caller]
    fn gives(&self, expected: impl Fn(usize) -> usize) {
        assert_eq!(self.run(), format!("dense<{:?}>", Vec::from_iter((0..self.threads).map(expected))));
    }

    fn with(&self, old: &str, new: &str) -> Kernel {
        assert!(self.body.contains(old), "{old}");
        Kernel { body: self.body.replacen(old, new, 1), ..*self }
    }

    /// The verdict on a copy in which the first `old` has become `new`.
    fn corrupted(&self, old: &str, new: &str) -> Verdict {
        let (before, after, inputs) = (self.module(), self.with(old, new).module(), self.inputs());
        let original = Interpreter::new(&before);
        Interpreter::new(&after).refines(&original, "k", &inputs, &original.run("k", &inputs).unwrap())
    }
}

fn shuffle(kind: &str, lane: &str, clamp: &str) -> Kernel {
    let op = format!(r#""nvvm.shfl.sync"(%all, %x, {lane}, {clamp}) <{{kind = #nvvm<shfl_kind {kind}>}}>"#);
    nvidia(2, &format!("%eights = llvm.mlir.constant(6175 : i32) : i32\n %r = {op} : (i32, i32, i32, i32) -> i32"))
}

/// Reverses the elements of two warps through shared memory.
fn reversal() -> Kernel {
    let mirror = "%mirror = llvm.sub %c63, %tid : i32\n";
    nvidia(2, &[mirror, &store_shared("%x", "%tid"), BARRIER, &load_shared("%r", "%mirror")].concat())
}

fn is_wrong_output(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Wrong(Mismatch::Output { position: 1, .. }))
}

#[test]
fn shuffles_stay_within_their_warp_and_segment() {
    shuffle("bfly", "%c4", "%c31").gives(|t| 100 + (t ^ 4));
    shuffle("idx", "%c7", "%c31").gives(|t| 107 + t / 32 * 32);
    shuffle("up", "%c3", "%c0").gives(|t| 100 + if t % 32 >= 3 { t - 3 } else { t });
    shuffle("down", "%c3", "%c31").gives(|t| 100 + if t % 32 < 29 { t + 3 } else { t });
    shuffle("idx", "%c2", "%eights").gives(|t| 102 + t / 8 * 8);
}

#[test]
fn a_warp_reduces_and_votes() {
    let redux = r#"%r = "nvvm.redux.sync"(%x, %all) <{kind = #nvvm<redux_kind add>}> : (i32, i32) -> i32"#;
    nvidia(2, redux).gives(|t| (0..32).map(|lane| 100 + t / 32 * 32 + lane).sum());
    let ballot = r#"%p = llvm.icmp "ult" %tid, %c3 : i32
                    %r = "nvvm.vote.ballot.sync"(%all, %p) : (i32, i1) -> i32"#;
    nvidia(2, ballot).gives(|t| if t < 32 { 7 } else { 0 });
}

#[test]
fn a_wrong_lane_in_a_shuffle_is_reported() {
    assert!(is_wrong_output(&shuffle("bfly", "%c4", "%c31").corrupted("%c4", "%c8")));
    assert!(is_wrong_output(&pull().corrupted("%tid, %c7", "%tid, %c3")));
}

#[test]
fn a_wrong_offset_in_shared_memory_is_reported() {
    reversal().gives(|t| 163 - t);
    assert_eq!(reversal().corrupted("llvm.sub %c63", "llvm.xor %c63"), Verdict::Same);
    assert!(is_wrong_output(&reversal().corrupted("llvm.sub %c63", "llvm.xor %c31")));
    // Nothing wrote the elements from 64 on.
    let beyond = reversal().with("llvm.sub %c63", "llvm.add %c1");
    assert!(beyond.run().ends_with("163, unspecified]>"), "{}", beyond.run());
    let outside = nvidia(1, &["%r = llvm.mul %tid, %c8 : i32\n", &store_shared("%x", "%r")].concat());
    assert_eq!(outside.run(), "undefined behaviour: a write to shared memory is out of bounds");
}

#[test]
fn a_dropped_barrier_is_reported() {
    assert_eq!(reversal().corrupted(BARRIER, ""), Verdict::Wrong(Mismatch::Stopped(format!("{RACE}, in llvm.load()"))));
}

#[test]
fn a_write_that_may_overtake_a_read_is_a_race() {
    let again = |between: &str| nvidia(2, &[reversal().body.as_str(), between, &store_shared("%c0", "%tid")].concat());
    again(BARRIER).gives(|t| 163 - t);
    assert_eq!(again("").run(), RACE);
}

#[test]
fn warps_that_leave_different_values_race_even_before_a_barrier() {
    let both = |value| {
        let lane = "%lane = llvm.and %tid, %c31 : i32\n";
        nvidia(2, &[lane, &store_shared(value, "%lane"), BARRIER, &load_shared("%r", "%lane")].concat())
    };
    assert_eq!(both("%x").run(), RACE);
    both("%lane").gives(|t| t % 32);
    both("%lane").with(BARRIER, "").gives(|t| t % 32);
}

#[test]
fn a_race_that_cannot_change_the_outputs_is_none() {
    reversal().with(BARRIER, "").with("llvm.sub %c63", "llvm.xor %c31").gives(|t| 100 + (t ^ 31));
    let unused = reversal().with(BARRIER, "").body.replace("%r", "%unused") + "%r = llvm.add %x, %c1 : i32";
    nvidia(2, &unused).gives(|t| 101 + t);
}

#[test]
fn atomics_race_with_plain_accesses_but_not_with_each_other() {
    let add = "%old = llvm.atomicrmw add %shared, %c1 monotonic : !llvm.ptr<3>, i32\n";
    let count = |first: &str, second: &str| {
        nvidia(2, &[store_shared("%c0", "%c0").as_str(), first, add, second, &load_shared("%r", "%c0")].concat())
    };
    count(BARRIER, BARRIER).gives(|_| 64);
    assert_eq!(count("", BARRIER).run(), RACE);
    assert_eq!(count(BARRIER, "").run(), RACE);
}

#[test]
fn an_asynchronous_copy_arrives_when_it_is_waited_for() {
    let wait = r#""nvvm.cp.async.wait.group"() <{n = 0 : i32}> : () -> ()"#;
    let copy = "cp.async.ca.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x4, $2; cp.async.commit_group;";
    let copy = assembly(copy, "r,l,r", "%slot, %from, %c4", "(!llvm.ptr<3>, !llvm.ptr<1>, i32) -> ()");
    let kernel =
        nvidia(1, &[element("%slot", "%shared", "%tid", 3).as_str(), &copy, wait, &load_shared("%r", "%tid")].concat());
    kernel.gives(|t| 100 + t);
    kernel.with("%c4", "%c0").gives(|_| 0);
    assert!(is_wrong_output(&kernel.corrupted("n = 0", "n = 1")));
}

#[test]
fn padding_does_not_spoil_the_rest_of_a_register() {
    let packed = "%undefined = llvm.mlir.undef : vector<2xi16>
                  %short = llvm.trunc %x : i32 to i16
                  %pair = llvm.insertelement %short, %undefined[%c1 : i32] : vector<2xi16>
                  %word = llvm.bitcast %pair : vector<2xi16> to i32
                  %r = llvm.lshr %word, %c16 : i32";
    nvidia(1, packed).gives(|t| 100 + t);
    assert!(is_wrong_output(&nvidia(1, packed).corrupted("%c16", "%c8")));
}

#[test]
fn inline_ptx_is_predicated_and_aligned() {
    let load = "mov.u32 $0, 0x7; @$2 ld.global.b32 { $0 }, [ $1 + 4 ];";
    let load = assembly(load, "=r,l,b", "%from, %p", "(!llvm.ptr<1>, i1) -> i32");
    let kernel = nvidia(1, &format!("%p = llvm.icmp \"ult\" %tid, %c31 : i32\n %r = {load}"));
    kernel.gives(|t| if t < 31 { 101 + t } else { 7 });
    assert_eq!(kernel.with("@$2", "").run(), "undefined behaviour: an access to global memory is out of bounds");
    assert_eq!(kernel.with("+ 4", "+ 2").run(), "undefined behaviour: an access is misaligned");
}

#[test]
fn a_matrix_is_loaded_by_rows_or_by_columns() {
    // Shared memory holds the 16-bit numbers from 0 up, so the matrix has `8 * row + column`.
    let fill = "%even = llvm.shl %tid, %c1 : i32\n %odd = llvm.add %even, %c1 : i32
                %high = llvm.shl %odd, %c16 : i32\n %two = llvm.or %even, %high : i32
                %first = llvm.shl %tid, %c2 : i32\n";
    let load =
        r#"%r = "nvvm.ldmatrix"(%row) <{layout = #nvvm.mma_layout<row>, num = 1 : i32}> : (!llvm.ptr<3>) -> i32"#;
    let kernel =
        nvidia(1, &[fill, &store_shared("%two", "%tid"), &element("%row", "%shared", "%first", 3), load].concat());
    kernel.gives(|t| 2 * t + ((2 * t + 1) << 16));
    kernel.with("<row>", "<col>").gives(|t| (t % 4 * 16 + t / 4) * 0x10001 + (8 << 16));
}

#[test]
fn mma_multiplies_the_fragments_of_a_warp() {
    // Only the lowest byte of each register is not zero: `a` has `4 * row + k / 4` and `b` has `4 * column + k / 4`.
    let mma =
        "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 { $0, $1, $2, $3 }, { $4, $5 }, { $4 }, { $6, $6, $6, $6 };";
    let result = "!llvm.struct<(i32, i32, i32, i32)>";
    let mma = assembly(mma, "=r,=r,=r,=r,r,r,r", "%tid, %lower, %x", &format!("(i32, i32, i32) -> {result}"));
    for at in 0..4 {
        let body =
            format!("%lower = llvm.add %tid, %c32 : i32\n %d = {mma} %r = llvm.extractvalue %d[{at}] : {result}");
        let product = |row: usize, column: usize| (0..4).map(|k| (4 * row + k) * (4 * column + k)).sum::<usize>();
        nvidia(1, &body).gives(|t| 100 + t + product(t / 4 + at / 2 * 8, t % 4 * 2 + at % 2));
    }
}

fn pull() -> Kernel {
    let body = r#"%lane = llvm.xor %tid, %c7 : i32
                  %address = llvm.shl %lane, %c2 : i32
                  %r = "rocdl.ds_bpermute"(%address, %x) : (i32, i32) -> i32"#;
    amd(2, body)
}

#[test]
fn a_wave_moves_data_between_its_lanes() {
    pull().gives(|t| 100 + (t ^ 7));
    let dpp = |control: u32, rows: u32, zeroes: bool| {
        let options =
            format!("bankMask = 15 : i32, boundCtrl = {zeroes}, dppCtrl = {control} : i32, rowMask = {rows} : i32");
        amd(2, &format!(r#"%r = "rocdl.update.dpp"(%c7, %x) <{{{options}}}> : (i32, i32) -> i32"#))
    };
    dpp(0x112, 15, true).gives(|t| if t % 16 >= 2 { 98 + t } else { 0 });
    dpp(0x101, 15, false).gives(|t| if t % 16 < 15 { 101 + t } else { 7 });
    dpp(0x142, 10, true).gives(|t| if t / 16 % 2 == 1 { 99 + t / 16 * 16 } else { 7 });
    dpp(0b00_01_10_11, 15, true).gives(|t| 100 + (t ^ 3));
}

#[test]
fn threads_that_part_meet_again() {
    // Each thread counts up to its number modulo 4, and then all of them read from a neighbour.
    let body = r#"%limit = llvm.and %tid, %c3 : i32
                  "llvm.br"(%c0)[^head] : (i32) -> ()
                ^exit:
                  %r = "rocdl.update.dpp"(%c7, %sum) <{bankMask = 15 : i32, boundCtrl = true, dppCtrl = 27 : i32, rowMask = 15 : i32}> : (i32, i32) -> i32
                  "llvm.br"()[^end] : () -> ()
                ^head(%i: i32):
                  %sum = llvm.add %i, %x : i32
                  %more = llvm.icmp "ult" %i, %limit : i32
                  %next = llvm.add %i, %c1 : i32
                  "llvm.cond_br"(%more, %next)[^head, ^exit] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1, i32) -> ()
                ^end:"#;
    amd(1, body).gives(|t| 100 + (t ^ 3) + (t ^ 3) % 4);
    let barrier = amd(1, body).with("%next =", "\"rocdl.s.barrier\"() : () -> ()\n %next =");
    assert_eq!(barrier.run(), Stop::Unclear("the threads of a block do not reach a barrier together").to_string());
}

#[test]
fn a_buffer_load_beyond_the_end_gives_zero() {
    let body = r#"%stride = llvm.mlir.constant(0 : i16) : i16
                  %flags = llvm.mlir.constant(159744 : i32) : i32
                  %buffer = "rocdl.make.buffer.rsrc"(%in, %stride, %c32, %flags) : (!llvm.ptr<1>, i16, i32, i32) -> !llvm.ptr<8>
                  %offset = llvm.shl %tid, %c2 : i32
                  %r = "rocdl.raw.ptr.buffer.load"(%buffer, %offset, %c0, %c0) : (!llvm.ptr<8>, i32, i32, i32) -> i32"#;
    amd(1, body).gives(|t| if t < 8 { 100 + t } else { 0 });
}

#[test]
fn a_masked_load_through_a_generic_pointer_touches_only_its_own_elements() {
    let body = r#"%generic = llvm.addrspacecast %from : !llvm.ptr<1> to !llvm.ptr
                  %has_next = llvm.icmp "ult" %tid, %c63 : i32
                  %none = llvm.mlir.zero : vector<2xi1>
                  %mask = llvm.insertelement %has_next, %none[%c1 : i32] : vector<2xi1>
                  %others = llvm.mlir.constant(dense<7> : vector<2xi32>) : vector<2xi32>
                  %pair = llvm.intr.masked.load %generic, %mask, %others : (!llvm.ptr, vector<2xi1>, vector<2xi32>) -> vector<2xi32>
                  %r = llvm.extractelement %pair[%c1 : i32] : vector<2xi32>"#;
    amd(1, body).gives(|t| if t < 63 { 101 + t } else { 7 });
}

#[test]
fn mfma_multiplies_the_fragments_of_a_wave() {
    // Lane `l` holds `l` for `a` and `l + 1` for `b`, at `k = l / 16`.
    let body = r#"%a = llvm.sitofp %tid : i32 to f32
                  %next = llvm.add %tid, %c1 : i32
                  %b = llvm.sitofp %next : i32 to f32
                  %zero = llvm.mlir.zero : vector<4xf32>
                  %d = "rocdl.mfma.f32.16x16x4f32"(%a, %b, %zero, %c0, %c0, %c0) : (f32, f32, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
                  %third = llvm.extractelement %d[%c2 : i32] : vector<4xf32>
                  %r = llvm.fptosi %third : f32 to i32"#;
    amd(1, body).gives(|t| (0..4).map(|k| (16 * k + t / 16 * 4 + 2) * (16 * k + t % 16 + 1)).sum());
}

#[test]
fn what_is_not_understood_is_not_judged() {
    let kernel = nvidia(1, &format!("%r = {}", assembly("mov.b32 $0, $1;", "=r,r", "%x", "(i32) -> i32")));
    assert_eq!(kernel.corrupted("mov", "brev"), Stop::Unsupported("the PTX instruction brev.b32".into()).into());
    let flagged = shuffle("bfly", "%c4", "%c31").corrupted("<{kind", "<{return_value_and_is_valid, kind");
    assert_eq!(flagged, Stop::Unsupported("the attribute `return_value_and_is_valid` of nvvm.shfl.sync".into()).into());
}

#[test]
fn an_endless_loop_meets_the_step_limit() {
    let kernel = nvidia(
        1,
        "%r = llvm.add %x, %c0 : i32\n \"llvm.br\"()[^again] : () -> ()\n ^again: \"llvm.br\"()[^again] : () -> ()\n ^never:",
    );
    let run = Interpreter::new(&kernel.module()).with_step_limit(1000).run("k", &kernel.inputs());
    assert_eq!(run, Err(Stop::Limit("steps")));
}
