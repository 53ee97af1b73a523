//! Argümanlar: one typed line to a list and back. A backslash is always literal.

use std::borrow::Cow;

use super::InputError;

/// Spaces split and quotes group. Inside quotes, the quote written twice is itself.
/// `'` opens only at the start of an argument or after `=`, since Turkish writes `Ali'nin`.
pub fn split(line: &str) -> Result<Vec<String>, InputError> {
    let mut arguments = Vec::new();
    let mut current: Option<String> = None;
    let mut chars = line.chars().zip(1..).peekable();
    while let Some((c, column)) = chars.next() {
        let opens = c == '"' || (c == '\'' && current.as_ref().is_none_or(|text| text.ends_with('=')));
        if opens {
            let text = current.get_or_insert_default();
            loop {
                let (inner, _) = chars.next().ok_or(InputError::UnclosedQuote { column })?;
                if inner == c && chars.next_if(|(next, _)| *next == c).is_none() {
                    break;
                }
                text.push(inner);
            }
        } else if c.is_whitespace() {
            arguments.extend(current.take());
        } else {
            current.get_or_insert_default().push(c);
        }
    }
    arguments.extend(current);
    Ok(arguments)
}

/// The line that [`split`] reads back as `arguments`.
pub fn join<T: AsRef<str>>(arguments: impl IntoIterator<Item = T>) -> String {
    let mut line = String::new();
    for argument in arguments {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(&quoted(argument.as_ref()));
    }
    line
}

fn quoted(argument: &str) -> Cow<'_, str> {
    let needs_quotes = |c: char| c.is_whitespace() || c == '"' || c == '\'';
    if !argument.is_empty() && !argument.contains(needs_quotes) {
        argument.into()
    } else if argument.contains('"') && !argument.contains('\'') {
        format!("'{argument}'").into()
    } else {
        format!("\"{}\"", argument.replace('"', "\"\"")).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_and_turkish_apostrophes_survive() {
        assert_eq!(split(r"-y @scope/server C:\Paylasim").unwrap(), ["-y", "@scope/server", r"C:\Paylasim"]);
        assert_eq!(split(r#""C:\Program Files\Araç\" --ro"#).unwrap(), [r"C:\Program Files\Araç\", "--ro"]);
        assert_eq!(split(r#"D:\Ali'nin "" --q='{"a": 1}'"#).unwrap(), [r"D:\Ali'nin", "", r#"--q={"a": 1}"#]);
    }

    #[test]
    fn an_unclosed_quote_names_its_place() {
        assert_eq!(split(r#"ş "b c"#), Err(InputError::UnclosedQuote { column: 3 }));
    }
}
