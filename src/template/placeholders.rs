//! The two little languages inside template strings: `Fn::Sub` variables and dynamic references.

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Text(&'a str),
    /// What stands between the delimiters.
    Placeholder(&'a str),
}

/// Splits an `Fn::Sub` string at each `${name}`. `${!name}` is the text `${name}`.
pub fn substitutions(text: &str) -> Vec<Token<'_>> {
    split(text, "${", "}")
        .into_iter()
        .flat_map(|token| match token {
            Token::Placeholder(name) => match name.strip_prefix('!') {
                Some(literal) => vec![Token::Text("${"), Token::Text(literal), Token::Text("}")],
                None => vec![Token::Placeholder(name.trim())],
            },
            text => vec![text],
        })
        .collect()
}

pub const REFERENCE_START: &str = "{{resolve:";
pub const REFERENCE_END: &str = "}}";

/// Splits text at each `{{resolve:...}}`.
pub fn dynamic_references(text: &str) -> Vec<Token<'_>> {
    split(text, REFERENCE_START, REFERENCE_END)
}

#[derive(Debug, PartialEq, Eq)]
pub enum DynamicReference<'a> {
    /// An SSM parameter's latest version.
    Latest {
        name: &'a str,
        secure: bool,
    },
    Secret {
        id: &'a str,
    },
    /// Pinned to a version, or of a service that cdkx does not know: its text is all that can change.
    Fixed,
}

impl<'a> DynamicReference<'a> {
    pub fn parse(body: &'a str) -> Self {
        let Some((service, rest)) = body.split_once(':') else { return Self::Fixed };
        let arn_fields = if service == "secretsmanager" { 7 } else { 6 };
        let fields = if rest.starts_with("arn:") { arn_fields } else { 1 };
        let end = rest.match_indices(':').nth(fields - 1).map_or(rest.len(), |(at, _)| at);
        let (name, qualifiers) = rest.split_at(end);
        match service {
            _ if name.is_empty() => Self::Fixed,
            "ssm" | "ssm-secure" if qualifiers.len() <= 1 => {
                Self::Latest { name, secure: service == "ssm-secure" }
            }
            "secretsmanager" => Self::Secret { id: name },
            _ => Self::Fixed,
        }
    }
}

fn split<'a>(mut text: &'a str, open: &str, close: &str) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    while let Some((head, (body, tail))) =
        text.split_once(open).and_then(|(head, rest)| Some((head, rest.split_once(close)?)))
    {
        tokens.extend([Token::Text(head), Token::Placeholder(body)]);
        text = tail;
    }
    tokens.push(Token::Text(text));
    tokens.retain(|token| *token != Token::Text(""));
    tokens
}
