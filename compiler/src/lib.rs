//! The built-in compiler that plumbline tests when no other is installed.
