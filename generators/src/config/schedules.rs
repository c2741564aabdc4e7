//! How transform schedules and their payloads are drawn.

/// The share of a campaign's time that goes to schedules, or of its rounds if it counts cases.
pub const SCHEDULE_PERCENT: u8 = 3;
/// The same where `transform` is named beside other dialects.
pub const NAMED_SCHEDULE_PERCENT: u8 = 50;
/// The sizes of a payload's dimensions. Some have factors to split by, and few are multiples of a tile.
pub const PAYLOAD_SIZES: [i64; 12] = [4, 3, 6, 5, 2, 8, 7, 4, 6, 1, 9, 2];
/// How many different sizes a group of payloads has.
pub const PAYLOAD_SIZE_COUNT: usize = 4;
/// A step acts on one op, so a payload needs few: that one, a producer and a consumer.
pub const PAYLOAD_LENGTH: usize = 3;
/// Tile sizes, and the other factors of steps.
pub const TILE_SIZES: [i64; 10] = [2, 3, 2, 4, 1, 3, 5, 2, 4, 7];
/// How often a loop is left as it is, by a step that could take it.
pub const UNTILED_PERCENT: usize = 30;
/// How often a step gets one of its switches, or an order other than the usual one.
pub const STEP_OPTION_PERCENT: usize = 30;
/// What a masked vector has beyond the loop that it covers.
pub const SPARE_LANES: [i64; 5] = [1, 0, 2, 0, 3];
/// The vector sizes for a loop whose length is not known. A loop that turns out longer is not judged.
pub const OPEN_VECTOR_SIZES: [i64; 3] = [8, 5, 9];
/// The most lanes of a masked vector. Later steps unroll them.
pub const MOST_VECTOR_LANES: i64 = 512;
/// How many kinds of step are tried on a payload before it is given up.
pub const STEP_TRIES: usize = 200;
