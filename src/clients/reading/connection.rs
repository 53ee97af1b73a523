//! The connection of an entry, in each assistant's spelling.

use serde_json::Value;

use super::{EntryReader, Remark, Unreadable, scalar, scalars};
use crate::card::{
    Connection, ConnectionText, OAuth, Options, Template, Timeout, Transport, VariableName, arguments, is_exposed,
    is_sendable_header,
};
use crate::clients::Dialect;
use crate::clients::dialect::Unit;

const ADDRESSES: [&str; 5] = ["httpUrl", "url", "serverUrl", "baseUrl", "uri"];

fn transport_called(word: &str) -> Result<Option<Transport>, Unreadable> {
    match word.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
        "stdio" | "local" => Ok(Some(Transport::Stdio)),
        "http" | "https" | "streamablehttp" | "streamable" | "httpstream" => Ok(Some(Transport::Http)),
        "sse" => Ok(Some(Transport::Sse)),
        "remote" | "url" => Ok(None),
        _ => Err(Unreadable::Transport(word.chars().take(40).collect())),
    }
}

impl EntryReader<'_> {
    pub(super) fn connection(&mut self) -> Result<Connection, Unreadable> {
        // Some editors keep the connection one level down.
        for key in ["transport", "command"] {
            if let Some(Value::Object(inner)) = self.keys.get(key).cloned() {
                self.keys.shift_remove(key);
                for (own, value) in inner {
                    self.keys.insert(if own == "path" { "command".to_owned() } else { own }, value);
                }
            }
        }
        let named = match self.text(&["type", "transport", "transportType"])? {
            Some(word) => transport_called(&word)?,
            None => None,
        };
        let has = |key: &&str| self.keys.get(*key).is_some_and(|value| value != "");
        let is_local = match (has(&"command"), ADDRESSES.iter().any(has), named) {
            (false, false, _) => return Err(Unreadable::NoServer),
            (true, true, None) => return Err(Unreadable::TwoServers),
            (true, true, Some(named)) => named == Transport::Stdio,
            (is_local, ..) => is_local,
        };
        let mut options =
            Options { direct_tools: self.keys.get("directTools") == Some(&true.into()), ..Options::default() };
        self.keys.retain(|key, value| key != "directTools" || !value.is_boolean());
        let (text, lines) = if is_local { self.local()? } else { self.remote(named)? };
        options.oauth = if is_local { None } else { self.oauth() };
        let parameters = [lines, options.lines()].concat().join("\n");
        let mut connection = Connection::parse(&ConnectionText { parameters, ..text }).map_err(Unreadable::Invalid)?;
        if let Connection::Remote(remote) = &mut connection
            && remote.address.fixed_origin().is_some_and(|url| is_exposed(&url))
            && remote.sends_secret()
        {
            remote.options.allow_http = true;
            self.remarks.push(Remark::Unencrypted);
        }
        Ok(connection)
    }

    fn pairs(&mut self, spellings: &[&'static str]) -> Result<Vec<(String, String)>, Unreadable> {
        let Some((key, value)) = self.take(spellings).filter(|(_, value)| *value != Value::Array(Vec::new())) else {
            return Ok(Vec::new());
        };
        let fields = value.as_object().ok_or_else(|| Unreadable::Value(key.to_owned()))?;
        let mut pairs = Vec::new();
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            let text = scalar(value).ok_or_else(|| Unreadable::Value(format!("{key}.{name}")))?;
            pairs.push((name.clone(), text));
        }
        Ok(pairs)
    }

    fn local(&mut self) -> Result<(ConnectionText, Vec<String>), Unreadable> {
        let (mut lines, mut own) = (Vec::new(), Vec::new());
        let variables = self.pairs(&["env", "environment"])?;
        for (name, text) in &variables {
            if VariableName::parse(name).is_none() {
                self.remarks.push(Remark::NotKept(format!("env.{name}")));
                continue;
            }
            let value = self.value(name, text);
            if value.whole_variable().is_none_or(|from| from.as_str() != name) {
                own.push(name.clone());
            }
            lines.push(format!("ENV.{name}={}", value.to_value_text()));
        }
        let forwarded = self.take(&["env_vars"]).map(|(_, names)| names).unwrap_or_default();
        for variable in forwarded.as_array().into_iter().flatten() {
            if let Some(name) = variable.as_str().or(variable["name"].as_str())
                && variables.iter().all(|(set, _)| set != name)
            {
                lines.push(format!("ENV.{name}=@{name}"));
            }
        }
        if let Some(folder) = self.text(&["cwd", "workingDirectory"])? {
            lines.push(format!("CWD={}", self.word(&folder, &[]).to_value_text()));
        }
        let mut list = |key| self.take(&[key]).map_or(Ok(Vec::new()), |(key, list)| scalars(key, &list));
        let mut words = [list("command")?, list("args")?].concat();
        // Cursor splits a command line, where others would look for a program of that whole name.
        if let [line] = words.as_slice()
            && line.trim().split_once(' ').is_some_and(|(first, _)| !first.contains(['/', '\\']))
        {
            words = arguments::split(line).map_err(|_| Unreadable::Value("command".to_owned()))?;
        }
        let mut words = words.iter().map(|word| self.word(word, &own).to_string());
        let (command, arguments) = (words.next().unwrap_or_default(), words.collect());
        Ok((ConnectionText { transport: Transport::Stdio, command, arguments, ..ConnectionText::default() }, lines))
    }

    fn remote(&mut self, named: Option<Transport>) -> Result<(ConnectionText, Vec<String>), Unreadable> {
        let named =
            named.filter(|named| *named != Transport::Stdio).or(self.keys.get("httpUrl").map(|_| Transport::Http));
        let address = self.text(&ADDRESSES)?.unwrap_or_default();
        let path = address.split(['?', '#']).next().unwrap_or_default();
        // Codex has no such transport.
        let seems_sse = named.is_none() && path.trim_end_matches('/').ends_with("/sse") && !self.is(&Dialect::CODEX);
        if seems_sse {
            self.remarks.push(Remark::TakenForSse);
        }
        // Cline takes an address with no type for that transport.
        let named = named.or(self.is(&Dialect::CLINE).then_some(Transport::Sse));
        let by_name =
            |key, name: &str| VariableName::parse(name.trim()).map(Template::variable).ok_or(Unreadable::NotAName(key));
        let mut key = None;
        if let Some(name) = self.text(&["bearer_token_env_var", "bearerTokenEnvVar", "bearerTokenEnv"])? {
            key = Some(by_name("bearer_token_env_var", &name)?);
        }
        if let Some(token) = self.text(&["bearer_token", "bearerToken"])? {
            key = Some(self.value("key", &token));
        }
        let mut headers = Vec::new();
        for (name, text) in self.pairs(&["headers", "http_headers"])? {
            if let Some((scheme, token)) = text.trim().split_once(' ')
                && scheme.eq_ignore_ascii_case("bearer")
                && name.eq_ignore_ascii_case("authorization")
            {
                key = Some(self.value("key", token.trim()));
            } else {
                headers.push((name.clone(), self.value(&name, &text)));
            }
        }
        for (name, variable) in self.pairs(&["env_http_headers"])? {
            headers.retain(|(own, _)| !own.eq_ignore_ascii_case(&name));
            headers.push((name, by_name("env_http_headers", &variable)?));
        }
        let (headers, dropped): (Vec<_>, Vec<_>) =
            headers.into_iter().partition(|(name, _)| is_sendable_header(name, key.is_some()));
        self.remarks.extend(dropped.into_iter().map(|(name, _)| Remark::NotKept(format!("headers.{name}"))));
        let text = ConnectionText {
            transport: named.unwrap_or(Transport::chosen(true, seems_sse)),
            address: self.word(address.trim(), &[]).to_string(),
            key: key.map(|key| key.to_value_text()).unwrap_or_default(),
            ..ConnectionText::default()
        };
        Ok((text, headers.iter().map(|(name, value)| format!("HEADER.{name}={}", value.to_value_text())).collect()))
    }

    fn oauth(&mut self) -> Option<OAuth> {
        let mut found: Option<OAuth> = None;
        let scopes = self.take(&["scopes"]).map(|(key, scopes)| (key, serde_json::json!({ key: scopes })));
        for (key, details) in [self.take(&["auth"]), self.take(&["oauth"]), scopes].into_iter().flatten() {
            if details != "oauth" && details != true && (!details.is_object() || details["enabled"] == false) {
                continue;
            }
            let oauth = found.get_or_insert_default();
            for (name, value) in details.as_object().into_iter().flatten() {
                let texts = scalars(name, value).ok().filter(|texts| !texts.concat().contains('$'));
                match (name.to_ascii_lowercase().replace('_', "").as_str(), texts) {
                    ("clientid", Some(texts)) => oauth.client_id = Some(texts.concat()),
                    ("scope" | "scopes", Some(texts)) => {
                        oauth.scopes = texts.join(" ").split_whitespace().map(str::to_owned).collect();
                    }
                    ("enabled", _) => {}
                    _ => self.remarks.push(Remark::NotKept(format!("{key}.{name}"))),
                }
            }
        }
        found
    }

    pub(super) fn timeout(&mut self) -> Result<Option<Timeout>, Unreadable> {
        let Some((key, value)) = self.take(&["requestTimeoutMs", "tool_timeout_sec", "timeout"]) else {
            return Ok(None);
        };
        self.take(&["timeout"]);
        let number = scalar(&value)
            .and_then(|text| text.parse::<f64>().ok())
            .ok_or_else(|| Unreadable::Value(key.to_owned()))?;
        let known = self.origin.dialect.and_then(|dialect| dialect.timeouts.iter().find(|(own, _)| *own == key));
        let is_seconds = key == "tool_timeout_sec" || known.is_some_and(|(_, unit)| *unit == Unit::Seconds);
        // Assistants differ on this key. Pi reads `.mcp.json` too, and Cline allows up to an hour.
        let most_seconds = if self.has_clines_keys { 3600.0 } else { 999.0 };
        let is_open = known.is_none() || self.is(&Dialect::SHARED);
        let seems_seconds = key == "timeout" && is_open && number <= most_seconds;
        let millis = (number * if is_seconds || seems_seconds { 1000.0 } else { 1.0 }).round() as i64;
        let timeout = Timeout::from_millis(millis.min(Timeout::LONGEST_MILLIS.into())).ok();
        match timeout {
            None => self.remarks.push(Remark::NotKept(key.to_owned())),
            Some(_) if seems_seconds && !is_seconds => self.remarks.push(Remark::TakenForSeconds(number)),
            Some(_) => {}
        }
        Ok(timeout)
    }
}
