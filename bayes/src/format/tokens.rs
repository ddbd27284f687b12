//! The words, strings and punctuation that both formats are made of.

use winnow::ascii::multispace1;
use winnow::combinator::{alt, delimited, not, preceded, repeat};
use winnow::error::EmptyError;
use winnow::token::{any, none_of, one_of, take_till, take_until};
use winnow::{Parser, Result as Parsed};

use crate::Error;

/// Longer tokens are cut short in messages.
const SHOWN_CHARACTERS: usize = 40;

/// Where the formats differ.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub punctuation: &'static str,
    pub line_comment: &'static str,
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Word(&'a str),
    /// Without its quotes. Backslash escapes stay as written, so they can be written back.
    Quoted(&'a str),
    Punctuation(&'a str),
    End,
}

/// A cursor over a file's tokens.
pub struct Tokens<'a> {
    text: &'a str,
    dialect: Dialect,
    next: Token<'a>,
    /// What follows `next`.
    rest: &'a str,
    /// Where the last token that was taken ends, and where `next` does.
    ends: (usize, usize),
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Result<Self, Error> {
        let mut tokens = Self {
            text,
            dialect,
            next: Token::End,
            rest: text,
            ends: (0, 0),
        };
        tokens.advance()?;
        Ok(tokens)
    }

    pub fn at_end(&self) -> bool {
        matches!(self.next, Token::End)
    }

    /// Takes the next token if it is this keyword or punctuation mark.
    pub fn accept(&mut self, wanted: &str) -> Result<bool, Error> {
        match self.next {
            Token::Word(text) | Token::Punctuation(text) if text == wanted => {
                self.advance().map(|()| true)
            }
            _ => Ok(false),
        }
    }

    pub fn expect(&mut self, wanted: &str) -> Result<(), Error> {
        if self.accept(wanted)? {
            return Ok(());
        }
        Err(self.unexpected(&format!("`{wanted}`")))
    }

    /// A word or a string.
    pub fn name(&mut self) -> Result<&'a str, Error> {
        match self.next {
            Token::Word(name) | Token::Quoted(name) => self.advance().map(|()| name),
            _ => Err(self.unexpected("a name")),
        }
    }

    /// Names, with or without commas between them, and then `end`.
    pub fn names_until(&mut self, end: &str) -> Result<Vec<&'a str>, Error> {
        let mut names = Vec::new();
        while !self.accept(end)? {
            names.push(self.name()?);
            self.accept(",")?;
        }
        Ok(names)
    }

    pub fn number(&mut self) -> Result<f64, Error> {
        if let Token::Word(word) = self.next
            && let Ok(number) = word.parse::<f64>()
            && number.is_finite()
        {
            return self.advance().map(|()| number);
        }
        Err(self.unexpected("a number such as 0.25"))
    }

    /// Passes over everything up to and including `end`.
    pub fn skip_past(&mut self, end: &str) -> Result<(), Error> {
        while !self.accept(end)? {
            if self.at_end() {
                return Err(self.unexpected(&format!("`{end}`")));
            }
            self.advance()?;
        }
        Ok(())
    }

    /// Blames the last token that was taken.
    pub fn error(&self, problem: String) -> Error {
        self.error_at(self.ends.0, problem)
    }

    /// Blames the next token.
    pub fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.next {
            Token::Word(text) | Token::Quoted(text) | Token::Punctuation(text) => {
                format!(
                    "{:?}",
                    text.chars().take(SHOWN_CHARACTERS).collect::<String>()
                )
            }
            Token::End => "the end of the file".to_owned(),
        };
        self.error_at(self.ends.1, format!("expected {wanted}, found {found}"))
    }

    fn error_at(&self, offset: usize, problem: String) -> Error {
        let line = self.text[..offset].matches('\n').count() + 1;
        Error::Syntax { line, problem }
    }

    fn advance(&mut self) -> Result<(), Error> {
        let start = |rest: &str| self.text.len() - rest.len();
        let _ = self.dialect.skip_blanks(&mut self.rest);
        let offset = start(self.rest);
        self.next = match self.dialect.token(&mut self.rest) {
            Ok(token) => token,
            Err(_) if offset == self.text.len() => Token::End,
            Err(_) => {
                return Err(
                    self.error_at(offset, "this quote or comment is never closed".to_owned())
                );
            }
        };
        self.ends = (self.ends.1, start(self.rest));
        Ok(())
    }
}

impl Dialect {
    pub fn ends_word(self, character: char) -> bool {
        matches!(character, ' ' | '\t' | '\r' | '\n' | '"') || self.punctuation.contains(character)
    }

    fn skip_blanks(self, input: &mut &str) -> Parsed<(), EmptyError> {
        let line_comment = (self.line_comment, take_till(0.., ['\r', '\n'])).void();
        let block_comment = ("/*", take_until(0.., "*/"), "*/").void();
        repeat(0.., alt((multispace1.void(), line_comment, block_comment))).parse_next(input)
    }

    fn token<'a>(self, input: &mut &'a str) -> Parsed<Token<'a>, EmptyError> {
        let character = alt((('\\', any).void(), none_of('"').void()));
        let string = repeat::<_, _, (), _, _>(0.., character).take();
        let mark = one_of(|c| self.punctuation.contains(c)).take();
        alt((
            preceded(not("/*"), take_till(1.., |c| self.ends_word(c))).map(Token::Word),
            mark.map(Token::Punctuation),
            delimited('"', string, '"').map(Token::Quoted),
        ))
        .parse_next(input)
    }
}
