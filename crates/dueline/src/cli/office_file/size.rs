//! Measures an office file before it is parsed, because the parser's tree can be a thousand times
//! as large as the file.

use anyhow::ensure;
use dueline_domain::limits::{JSON_OBJECTS, JSON_VALUES};
use toml_parser::{Source, lexer::TokenKind};

/// The limit on tokens, and on lines. The parser keeps each word, sign and space in memory, and the
/// conversion to JSON keeps the position of each line.
const MAX_TOKENS: usize = 3_000_000;

/// Refuses a file that has more values or tables than the server would take.
pub(super) fn check(text: &str) -> anyhow::Result<()> {
    let too_many_tokens = "it has more than the limit of 3 million words, signs or lines";
    ensure!(text.lines().count() <= MAX_TOKENS, too_many_tokens);

    let mut values = 0;
    let mut tables = 0;
    let mut previous = TokenKind::Newline;
    // A header such as `[users.ann]` makes one table, so its first dot adds none.
    let mut is_next_dot_free = false;
    for (index, token) in Source::new(text).lex().enumerate() {
        match token.kind() {
            TokenKind::LeftSquareBracket if previous == TokenKind::Newline => {
                tables += 1;
                is_next_dot_free = true;
            }
            TokenKind::Dot if is_next_dot_free => is_next_dot_free = false,
            TokenKind::Dot | TokenKind::LeftCurlyBracket => tables += 1,
            TokenKind::Equals | TokenKind::Comma | TokenKind::LeftSquareBracket => values += 1,
            TokenKind::Newline => is_next_dot_free = false,
            _ => {}
        }
        if token.kind() != TokenKind::Whitespace {
            previous = token.kind();
        }
        ensure!(
            values + tables <= JSON_VALUES,
            "it has more than the limit of 500,000 values; apply it in parts"
        );
        ensure!(
            tables <= JSON_OBJECTS,
            "it has more than the limit of 50,000 tables; apply it in parts"
        );
        ensure!(index < MAX_TOKENS, too_many_tokens);
    }
    Ok(())
}
