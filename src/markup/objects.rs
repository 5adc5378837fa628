//! Reads calls that are JSON objects, with the tool's name inside.

use serde_json::Value;

use super::call::{Call, Input, tool_name};
use super::literal::{LONGEST_RUN, Notation, Reader};

pub const NAME_KEYS: [&str; 6] = ["name", "tool_name", "tool", "call", "function", "action"];
pub const INPUT_KEYS: [&str; 7] = [
    "arguments",
    "parameters",
    "args",
    "input",
    "tool_input",
    "action_input",
    "params",
];
/// The one key of an object that only wraps the calls.
pub const LIST_KEY: &str = "tool_calls";
/// Keys that say nothing about what is to run. Any other key could be a misplaced argument.
pub const IDLE_KEYS: [&str; 5] = ["id", "tool_call_id", "call_id", "type", "index"];

pub fn named(reader: &mut Reader) -> Option<Vec<Call>> {
    read(reader, with_name)
}

/// Calls such as `{"Read": {…}}`.
pub fn keyed_by_name(reader: &mut Reader) -> Option<Vec<Call>> {
    read(reader, |object| {
        let [(name, input)] = <[_; 1]>::try_from(Vec::from_iter(object)).ok()?;
        Call::new(&name, into_object(input)?)
    })
}

/// Reads one object, an array of them, or several that semicolons join.
fn read(reader: &mut Reader, to_call: fn(Input) -> Option<Call>) -> Option<Vec<Call>> {
    let value = match reader.value()? {
        Value::Object(mut wrapper) if wrapper.keys().eq([LIST_KEY]) => wrapper.remove(LIST_KEY)?,
        value => value,
    };
    let mut objects = match value {
        Value::Array(items) => items,
        single => vec![single],
    };
    while reader.eat(";").is_some() {
        objects.push(reader.value()?);
        if objects.len() > LONGEST_RUN {
            return None;
        }
    }
    let names = objects
        .iter()
        .flat_map(|object| NAME_KEYS.iter().filter_map(|key| object[key].as_str()));
    reader.is_mended |= names.into_iter().any(|name| tool_name(name) != Some(name));
    objects
        .into_iter()
        .map(|object| to_call(into_object(object)?))
        .collect()
}

pub fn is_schema(value: &Value) -> bool {
    value["properties"].is_object() && value["type"].is_string()
}

/// Whether `object` is a tool's definition, alone or in OpenAI's wrapper.
pub fn holds_schema(object: &Value) -> bool {
    [object, &object["function"]]
        .iter()
        .any(|tool| is_schema(&tool["parameters"]) || is_schema(&tool["input_schema"]))
}

fn into_object(value: Value) -> Option<Input> {
    if let Value::Object(fields) = value {
        Some(fields)
    } else {
        None
    }
}

/// `{"name": …, "arguments": …}`, under any of the usual keys. A tool that takes nothing may have the name alone.
fn with_name(mut object: Input) -> Option<Call> {
    object
        .get("parameters")
        .is_none_or(|parameters| !is_schema(parameters))
        .then_some(())?;
    object.retain(|key, _| !IDLE_KEYS.contains(&key.as_str()));
    let name = NAME_KEYS.iter().find_map(|key| object.remove(*key))?;
    let input = INPUT_KEYS.iter().find_map(|key| object.remove(*key));
    match (name, input) {
        _ if !object.is_empty() => None,
        (Value::Object(function), None) => with_name(function),
        (Value::String(name), None) => Call::new(&name, Input::new()),
        (Value::String(name), Some(Value::Object(input))) => Call::new(&name, input),
        // OpenAI's API sends the arguments as a string of JSON.
        (Value::String(name), Some(Value::String(json))) => {
            let mut reader = Reader::new(&json, 0, Notation::Json);
            Call::new(&name, reader.object().filter(|_| reader.rest().is_empty())?)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(json: &str) -> Option<Vec<String>> {
        let calls = read(&mut Reader::new(json, 0, Notation::Json), with_name)?;
        Some(calls.into_iter().map(|call| call.name).collect())
    }

    #[test]
    fn the_usual_keys_are_read() {
        let json = r#"[{"type": "function", "function": {"name": "a", "arguments": "{}"}}, {"tool": "b"}]"#;
        assert_eq!(names(json).unwrap(), ["a", "b"]);
    }

    #[test]
    fn a_key_with_no_place_refuses_the_call() {
        assert_eq!(names(r#"{"name": "Bash", "command": "ls"}"#), None);
        assert_eq!(names(r#"{"name": "a", "tool": "b"}"#), None);
        assert_eq!(names(r#"{"name": "a", "args": {}, "input": {}}"#), None);
    }
}
