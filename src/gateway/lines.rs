//! One message a line, with a limit on its size.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

const BUFFER: usize = 128 * 1024;

pub enum Line {
    Whole(Vec<u8>),
    /// The rest of it is skipped when the next line is read.
    TooLong,
}

pub struct Lines<R> {
    reader: BufReader<R>,
    limit: usize,
    in_long_line: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R, limit: usize) -> Self {
        Self { reader: BufReader::with_capacity(BUFFER.min(limit), reader), limit, in_long_line: false }
    }

    /// The next line that is not blank, without its line end. `None` when the stream has ended or broken.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            let mut line = Vec::new();
            let mut limited = (&mut self.reader).take(self.limit as u64 + 1);
            if limited.read_until(b'\n', &mut line).await.ok()? == 0 {
                return None;
            }
            let is_cut = line.len() > self.limit && !line.ends_with(b"\n");
            match (std::mem::replace(&mut self.in_long_line, is_cut), is_cut) {
                (false, true) => return Some(Line::TooLong),
                (false, false) if !line.trim_ascii().is_empty() => {
                    line.truncate(line.trim_ascii_end().len());
                    return Some(Line::Whole(line));
                }
                _ => {}
            }
        }
    }
}

/// A server's text as it is, or with what is not UTF-8 replaced.
pub fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Valid JSON as exactly one line. Between its tokens there may be a line end, at which
/// the reader would cut it, and find a message inside it that was never checked.
pub fn flattened(json: String) -> Vec<u8> {
    let mut line = json.into_bytes();
    if memchr::memchr2(b'\r', b'\n', &line).is_some() {
        for byte in line.iter_mut().filter(|byte| matches!(byte, b'\r' | b'\n')) {
            *byte = b' ';
        }
    }
    line
}

pub async fn write_line(writer: &mut (impl AsyncWrite + Unpin), json: String) -> io::Result<()> {
    let mut line = flattened(json);
    line.push(b'\n');
    writer.write_all(&line).await?;
    writer.flush().await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_tail_of_a_long_line_is_never_a_message() {
        let mut lines = Lines::new(&b"1234\n\r\n12345{}678901\nab\r\nend"[..], 4);
        let mut seen = Vec::new();
        while let Some(line) = lines.next().await {
            seen.push(if let Line::Whole(bytes) = line { lossy(bytes) } else { "too long".to_owned() });
        }
        assert_eq!(seen, ["1234", "too long", "ab", "end"]);
    }
}
