//! A tool's arguments as a form shows them, and what was typed there as JSON.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

const LONGEST_DESCRIPTION: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub kind: ArgumentKind,
    pub is_required: bool,
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArgumentKind {
    Text,
    Integer,
    Number,
    Flag,
    Choice(Vec<Value>),
    /// A list, an object, or one of several types.
    Json,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ArgumentError {
    Required,
    NotAnInteger,
    NotANumber,
    /// `50.000` is fifty or fifty thousand.
    ReadsTwoWays,
    NotJson,
    NotAnObject,
}

/// The members of a tool's `inputSchema`, in its order.
pub fn arguments_in(schema: &Value) -> Vec<Argument> {
    let required = schema["required"].as_array();
    let mut arguments = Vec::new();
    for (name, member) in schema["properties"].as_object().into_iter().flatten() {
        let description = member["description"].as_str().or(member["title"].as_str()).unwrap_or_default();
        arguments.push(Argument {
            name: name.clone(),
            kind: kind_of(member, schema),
            is_required: required.is_some_and(|names| names.iter().any(|required| required == name)),
            description: description.chars().take(LONGEST_DESCRIPTION).collect(),
        });
    }
    arguments
}

fn kind_of(member: &Value, root: &Value) -> ArgumentKind {
    // An optional member is often written as its type or null, and a choice as a reference to its definition.
    let member = match member["anyOf"].as_array().or(member["oneOf"].as_array()).map(Vec::as_slice) {
        Some([only, null] | [null, only]) if null["type"] == "null" => only,
        _ => member,
    };
    let definition = member["$ref"].as_str().and_then(|place| root.pointer(place.strip_prefix('#')?));
    let member = definition.unwrap_or(member);
    if let Some(choices) = member["enum"].as_array() {
        return ArgumentKind::Choice(choices.clone());
    }
    let kind = match member["type"].as_array().map(Vec::as_slice) {
        Some([only, null] | [null, only]) if null == "null" => only,
        _ => &member["type"],
    };
    match kind.as_str() {
        Some("string") => ArgumentKind::Text,
        Some("integer") => ArgumentKind::Integer,
        Some("number") => ArgumentKind::Number,
        Some("boolean") => ArgumentKind::Flag,
        _ => ArgumentKind::Json,
    }
}

impl Argument {
    /// The JSON for what was typed, or `None` to leave the argument out. A flag and a choice come as JSON already.
    fn read(&self, typed: &str) -> Result<Option<String>, ArgumentError> {
        if typed.trim().is_empty() {
            return if self.is_required { Err(ArgumentError::Required) } else { Ok(None) };
        }
        let json = match self.kind {
            ArgumentKind::Text => Value::from(typed).to_string(),
            ArgumentKind::Integer if typed.contains(['.', ',', 'e', 'E']) => return Err(ArgumentError::NotAnInteger),
            ArgumentKind::Integer => number(typed).map_err(|_| ArgumentError::NotAnInteger)?,
            ArgumentKind::Number => number(typed)?,
            ArgumentKind::Flag | ArgumentKind::Choice(_) | ArgumentKind::Json => on_one_line(typed)?.get().to_owned(),
        };
        Ok(Some(json))
    }
}

/// With its digits as they were typed, which a float would round. The fraction follows a comma or a point.
fn number(typed: &str) -> Result<String, ArgumentError> {
    let json = typed.trim().replace(',', ".");
    serde_json::from_str::<serde_json::Number>(&json).map_err(|_| ArgumentError::NotANumber)?;
    match json.trim_start_matches('-').split_once('.') {
        Some((whole, fraction)) if whole != "0" && whole.len() <= 3 && fraction.len() == 3 => {
            Err(ArgumentError::ReadsTwoWays)
        }
        _ => Ok(json),
    }
}

/// A line end would end the message. Valid JSON has one only between its values.
fn on_one_line(typed: &str) -> Result<Box<RawValue>, ArgumentError> {
    let valid: &RawValue = serde_json::from_str(typed).map_err(|_| ArgumentError::NotJson)?;
    RawValue::from_string(valid.get().replace(['\n', '\r'], " ")).map_err(|_| ArgumentError::NotJson)
}

/// All of a call's arguments: a JSON object, kept as it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arguments(Box<RawValue>);

impl Default for Arguments {
    fn default() -> Self {
        Self(serde_json::value::to_raw_value(&serde_json::Map::new()).unwrap_or_default())
    }
}

impl Arguments {
    /// Nothing is the empty object.
    pub fn parse(typed: &str) -> Result<Self, ArgumentError> {
        if typed.trim().is_empty() {
            return Ok(Self::default());
        }
        let json = on_one_line(typed)?;
        if json.get().starts_with('{') { Ok(Self(json)) } else { Err(ArgumentError::NotAnObject) }
    }

    /// From what was typed for each argument. A mistake comes with its argument's index.
    pub fn from_form(arguments: &[Argument], typed: &[String]) -> Result<Self, Vec<(usize, ArgumentError)>> {
        let (mut members, mut mistakes) = (Vec::new(), Vec::new());
        for (at, (argument, typed)) in arguments.iter().zip(typed).enumerate() {
            match argument.read(typed) {
                Ok(Some(json)) => members.push(format!("{}:{json}", Value::from(argument.name.as_str()))),
                Ok(None) => {}
                Err(mistake) => mistakes.push((at, mistake)),
            }
        }
        if !mistakes.is_empty() {
            return Err(mistakes);
        }
        Self::parse(&format!("{{{}}}", members.join(","))).map_err(|mistake| vec![(0, mistake)])
    }

    pub fn as_json(&self) -> &str {
        self.0.get()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_form_has_a_field_of_the_right_kind_for_each_member() {
        let schema = json!({
            "required": ["cari"],
            "$defs": { "Sube": { "enum": ["Ankara", "İzmir"] } },
            "properties": {
                "cari": { "type": "string" },
                "adet": { "type": ["integer", "null"] },
                "tutar": { "anyOf": [{ "type": "number" }, { "type": "null" }] },
                "sube": { "$ref": "#/$defs/Sube" },
                "satirlar": { "type": "array" },
            },
        });
        let arguments = arguments_in(&schema);
        let form = |typed: [&str; 5]| Arguments::from_form(&arguments, &typed.map(str::to_owned));
        assert_eq!(arguments[3].kind, ArgumentKind::Choice(vec![json!("Ankara"), json!("İzmir")]));
        assert_eq!(
            form(["a\",\"b", "", "12345678901234567,89", "", "[1,\n2]"]).unwrap().as_json(),
            r#"{"cari":"a\",\"b","tutar":12345678901234567.89,"satirlar":[1, 2]}"#
        );
        let mistakes = [
            (0, ArgumentError::Required),
            (1, ArgumentError::NotAnInteger),
            (2, ArgumentError::ReadsTwoWays),
            (4, ArgumentError::NotJson),
        ];
        assert_eq!(form([" ", "1.000", "50.000", "", "1,\"x\":2"]).unwrap_err(), mistakes);
    }
}
