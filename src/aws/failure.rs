//! A failed call: the service's code for callers to match on, and words for the user.

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::error::Error;

pub type AwsResult<T> = Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    /// `None` when the service gave no answer that could be read.
    pub code: Option<String>,
    /// The service's own words, or those of whatever stood in the way.
    pub reason: String,
    error: Box<Error>,
}

impl Failure {
    pub fn of_call<E>(action: &str, subject: &str, cause: &SdkError<E, HttpResponse>) -> Self
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let reason = match (cause.message(), cause.raw_response()) {
            (Some(message), _) => message.to_owned(),
            (None, Some(response)) if !response.status().is_success() => {
                format!("HTTP status {}", response.status())
            }
            _ => causes(cause),
        };
        Self::new(action, subject, cause.code(), &reason)
    }

    pub fn new(action: &str, subject: &str, code: Option<&str>, reason: &str) -> Self {
        // A complaint about a signature goes on to quote the request, session token included.
        let quotes_request = code.is_some_and(|code| code.contains("Signature"));
        let kept = reason.lines().take(if quotes_request { 1 } else { usize::MAX });
        let reason = kept.collect::<Vec<_>>().join(" ").replace(char::is_control, " ");
        let label = code.map(|code| format!("{code}: ")).unwrap_or_default();
        let message = format!("{action} failed for {subject}: {label}{reason}");
        let error = Error::new(message.trim_end_matches('.')).hint(next_step(action, code));
        Self { code: code.map(str::to_owned), reason, error: Box::new(error) }
    }

    pub fn is(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    pub fn is_denied(&self) -> bool {
        self.code.as_deref().is_some_and(is_denial)
    }

    pub fn is_expired(&self) -> bool {
        self.code.as_deref().is_some_and(is_expiry)
    }

    pub fn is_throttled(&self) -> bool {
        self.code.as_deref().is_some_and(is_throttling)
    }

    /// CloudFormation answers `ValidationError` to many things, so only its message tells them
    /// apart: "Stack with id Orders does not exist".
    pub fn says(&self, words: &str) -> bool {
        self.is("ValidationError") && self.reason.contains(words)
    }

    pub fn is_absent(&self) -> bool {
        self.says("does not exist") || self.is("ChangeSetNotFound")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: None, reason: error.message.clone(), error: Box::new(error) }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        *failure.error
    }
}

/// Turns "does not exist", and no other failure, into `None`.
pub fn if_present<T>(answer: AwsResult<T>) -> AwsResult<Option<T>> {
    match answer {
        Err(failure) if failure.is_absent() => Ok(None),
        other => other.map(Some),
    }
}

/// An error and its sources. The SDK's own formatter is not used: it prints whole responses.
pub fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let mut words: Vec<String> = chain.map(ToString::to_string).collect();
    words.dedup();
    words.join(": ")
}

fn is_denial(code: &str) -> bool {
    code.starts_with("AccessDenied") || code == "AllAccessDisabled"
}

fn is_expiry(code: &str) -> bool {
    code.starts_with("ExpiredToken")
}

fn is_throttling(code: &str) -> bool {
    code.starts_with("Throttling") || code == "SlowDown"
}

fn next_step(action: &str, code: Option<&str>) -> String {
    match code {
        None => "check the network, and any proxy, CA bundle or AWS_ENDPOINT_URL setting".into(),
        Some(code) if is_denial(code) => {
            format!("allow {action}; if a bootstrap role lacks it, run `cdk bootstrap` again")
        }
        Some(code) if is_expiry(code) => "renew your AWS credentials and run again".into(),
        Some(
            "InvalidClientTokenId"
            | "InvalidAccessKeyId"
            | "UnrecognizedClientException"
            | "InvalidSignatureException"
            | "SignatureDoesNotMatch",
        ) => "check your AWS credentials, and that the region is enabled for the account".into(),
        Some(code) if is_throttling(code) => {
            "run again when the account is less busy, or raise AWS_MAX_ATTEMPTS".into()
        }
        Some(code) if code.starts_with("Validation") => {
            "correct what AWS names, and run again".into()
        }
        Some(_) => "run again; if it keeps failing, check the AWS Health Dashboard".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(code: &str, reason: &str) -> Failure {
        Failure::new("cloudformation:DescribeStacks", "Orders", Some(code), reason)
    }

    #[test]
    fn only_cloudformations_own_words_mean_absent() {
        assert!(failure("ValidationError", "Stack with id Orders does not exist").is_absent());
        assert!(!failure("AccessDenied", "the role does not exist").is_absent());
        assert!(!failure("ValidationError", "1 validation error detected").is_absent());
    }

    #[test]
    fn a_quoted_request_is_cut_off() {
        let reason = "Signature mismatch.\n\nThe Canonical String\nx-amz-security-token:hidden";
        let error = Error::from(failure("SignatureDoesNotMatch", reason));
        assert_eq!(
            error.message,
            "cloudformation:DescribeStacks failed for Orders: SignatureDoesNotMatch: \
             Signature mismatch"
        );
    }

    #[test]
    fn a_services_words_stay_one_line_of_text() {
        assert_eq!(failure("ValidationError", "one\r\ntwo\u{1b}[2J").reason, "one two [2J");
    }
}
