//! Takes the events of a traced run out of its standard error.

use super::{BlockId, protocol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Reached(BlockId),
    /// The passes begin on the next piece that could be read.
    Piece,
    /// They begin on its next program, or have ended its last.
    Program,
    /// So many bytes have gone to standard output.
    Printed(usize),
}

/// The compiler's own text, and each event with the length of the text before it.
pub(crate) fn split(mut stream: &[u8]) -> (Vec<u8>, Vec<(usize, Event)>) {
    let (mut text, mut events) = (Vec::new(), Vec::new());
    while let Some(at) = memchr::memchr(protocol::ESCAPE, stream) {
        text.extend_from_slice(&stream[..at]);
        let event = stream[at..].first_chunk().and_then(|&[_, kind, a, b, c, d]| {
            let number = u32::from_le_bytes([a, b, c, d]);
            match kind {
                protocol::BLOCK => Some(Event::Reached(BlockId(number))),
                protocol::PIECE => Some(Event::Piece),
                protocol::PROGRAM => Some(Event::Program),
                protocol::PRINTED => Some(Event::Printed(number as usize)),
                _ => None,
            }
        });
        events.extend(event.map(|event| (text.len(), event)));
        stream = &stream[at + if event.is_some() { 6 } else { 1 }..];
    }
    text.extend_from_slice(stream);
    (text, events)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_may_interrupt_a_diagnostic() {
        let (text, events) = split(b"err\xFFb\xFF\x01\0\0or\n\xFFm\0\0\0\0\xFFb\x01");
        assert_eq!(text, b"error\nb\x01");
        assert_eq!(events, [(3, Event::Reached(BlockId(511))), (6, Event::Program)]);
    }
}
