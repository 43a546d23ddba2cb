//! Finds which request a message answers, when the message is too large to hold. Its `id` may come
//! last, so it is read to its end.

use super::message::Incoming;

/// The top level of a message has a few short members.
const MAX_OUTLINE_BYTES: usize = 64 << 10;

/// The top level of a JSON object, with every nested object and array left empty.
#[derive(Default)]
pub struct Outline {
    kept: Vec<u8>,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Outline {
    pub fn read(&mut self, piece: &[u8]) {
        for &byte in piece {
            if self.kept.len() > MAX_OUTLINE_BYTES {
                return;
            }
            let depth_before = self.depth;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'"' => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => self.is_escaped = byte == b'\\',
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if depth_before <= 1 || self.depth <= 1 {
                self.kept.push(byte);
            }
        }
    }

    pub fn answered_id(&self) -> Option<u64> {
        match Incoming::parse(&self.kept) {
            Incoming::Response { id, .. } => Some(id),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Outline;

    #[test]
    fn only_the_top_level_id_of_a_response_counts_wherever_the_pieces_end() {
        for (message, id) in [
            (r#"{"id":7,"result":{"id":1}}"#, Some(7)),
            (r#"{"result":{"a":["}\"]\\",{"id":1}]},"id":7}"#, Some(7)),
            (r#"{"error":{"message":"\"id\":1"}, "id" : 7}"#, Some(7)),
            (r#"{"id":7,"method":"ping","params":{}}"#, None),
            (r#"log: {"id":7}"#, None),
        ] {
            for cut in 0..message.len() {
                let mut outline = Outline::default();
                outline.read(&message.as_bytes()[..cut]);
                outline.read(&message.as_bytes()[cut..]);
                assert_eq!(outline.answered_id(), id, "{message}");
            }
        }
    }
}
