//! Adres: where a remote server listens.

use url::{Host, Url};

use super::{InputError, Part, Template};

#[derive(Clone, Debug, PartialEq)]
pub struct Address(pub(super) Template);

impl Address {
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let template = Template::parse(text.trim())?;
        match template.0.first() {
            None => return Err(InputError::Required),
            // The whole is checked again once the references have values.
            Some(Part::Text(_)) => {
                let with = |filler: &str| -> String {
                    template.0.iter().map(|part| if let Part::Text(text) = part { text } else { filler }).collect()
                };
                // A reference may stand for a name or for a port.
                Self::to_url(&with("a")).or_else(|_| Self::to_url(&with("1")))?;
            }
            Some(_) => {}
        }
        Ok(Self(template))
    }

    /// Checks an address that has no reference left in it.
    pub fn to_url(text: &str) -> Result<Url, InputError> {
        let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        if !matches!(scheme.as_deref(), Some("http" | "https")) {
            return Err(InputError::AddressScheme);
        }
        if text.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(InputError::BadAddress);
        }
        let url = Url::parse(text).map_err(|_| InputError::BadAddress)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(InputError::CredentialsInAddress);
        }
        Ok(url)
    }

    pub fn template(&self) -> &Template {
        &self.0
    }

    /// The part before the first reference.
    fn written_start(&self) -> &str {
        if let Some(Part::Text(start)) = self.0.0.first() { start } else { "" }
    }

    /// The address as far as it is written out, when that settles the machine that it names.
    pub fn fixed_origin(&self) -> Option<Url> {
        let start = self.written_start();
        let (_, after_scheme) = start.split_once("://")?;
        let names_machine = self.0.is_literal() || after_scheme.contains(['/', '?']);
        if names_machine { Url::parse(start).ok() } else { None }
    }

    pub fn is_surely_https(&self) -> bool {
        self.written_start().get(..8).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https://"))
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    }
}

/// Whether what is sent to `url` leaves this machine unencrypted.
pub fn is_exposed(url: &Url) -> bool {
    url.scheme() == "http" && !is_loopback(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_what_is_wrong() {
        for (text, error) in [
            ("erp.example.com/mcp", InputError::AddressScheme),
            ("ftp://erp.example.com", InputError::AddressScheme),
            ("http:erp", InputError::AddressScheme),
            ("https://", InputError::BadAddress),
            ("https://erp example.com", InputError::BadAddress),
            ("https://erp.example.com:port", InputError::BadAddress),
            ("https://ali:pw@erp.example.com", InputError::CredentialsInAddress),
            ("https://ali:${PW}@erp.example.com", InputError::CredentialsInAddress),
        ] {
            assert_eq!(Address::parse(text), Err(error), "{text}");
        }
    }

    #[test]
    fn a_reference_in_the_host_leaves_the_machine_open() {
        for open in ["${URL}", "http://${HOST}:${PORT}/mcp", "http://localhost${X}/mcp"] {
            assert_eq!(Address::parse(open).unwrap().fixed_origin(), None, "{open}");
        }
        assert!(Address::parse("https://erp.example.com/${SUBE}").unwrap().fixed_origin().is_some());
    }
}
