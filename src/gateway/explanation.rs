//! What the guard and the gateway themselves tell an assistant, its user or the operator.

use super::Question;
use crate::card::Timeout;
use crate::store::TokenId;

pub enum Explanation {
    /// With the start of what the server wrote.
    NotAMessage(String),
    UnreadableAnswer,
    /// With the server's own error.
    NoToolList(String),
    BrokenInputSchema {
        tool: String,
    },
    CallTimedOut(Timeout),
    RequestTimedOut,

    ApprovalQuestion(Question),
    /// The label of the box that the person ticks.
    ApprovalBox,
    Declined,
    QuestionUnanswered,
    CannotAsk,
    HiddenSinceItAsks,

    NoSuchServer,
    AmbiguousTask,
    /// The heading over one server's instructions.
    AboutToolsWithPrefix(String),
    CommandHeld,
    Stopping,
    CardChanged,
    FilesMoved,
    TooManyKindsOfAssistant,

    // These are reasons in the call log.
    ServerFailed,
    ToolNotListed,
    NoSuchCard,
    TokenRevoked(TokenId),
    TokenExpired(TokenId),
    UserInactive,
}
