//! Weka's ARFF: a header that declares each column's type, and then dense or sparse rows.

use std::borrow::Cow;
use std::str::Chars;

use rustc_hash::FxHashSet;

use super::by_line::{Grammar, LineReader, NewRow, utf8};
use crate::error::{Error, Problem};
use crate::read::format::Format;
use crate::table::declared::{Declared, Headings, Kind, Part};
use crate::table::origin::Origin;

/// Whether text starts as ARFF does.
pub(super) fn starts(text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('%')).unwrap_or_default();
    first.get(..9).is_some_and(|start| start.eq_ignore_ascii_case("@relation"))
}

pub(super) fn open(mut reader: LineReader, origin: &mut Origin) -> Result<Box<dyn Format>, Error> {
    let (mut headings, mut attributes) = (Headings::default(), Vec::new());
    loop {
        let (number, line) =
            reader.next(origin)?.ok_or_else(|| origin.error(Problem::Truncated))?;
        let rest = header_line(line, &mut headings, &mut attributes);
        if let Some(rest) = rest.map_err(|problem| origin.line_error(number, None, problem))? {
            reader.put_back(rest);
            break;
        }
    }
    origin.set_columns(headings).map_err(|problem| origin.error(problem))?;
    (origin.form, origin.is_table) = ("ARFF".into(), true);
    let nominals = (0..attributes.len()).filter(|&at| attributes[at].values.is_some()).collect();
    Ok(reader.into_rows(Arff { attributes, nominals }, None, origin))
}

/// Takes in a line of the header. After `@data`, returns how many of its bytes are left, since
/// the first row may stand there.
fn header_line(
    line: &[u8],
    headings: &mut Headings,
    attributes: &mut Vec<Attribute>,
) -> Result<Option<usize>, Problem> {
    if is_comment(line) {
        return Ok(None);
    }
    let line = utf8(line)?;
    let unclear = || Problem::HeaderLine { line: line.to_owned() };
    let mut tokens = Tokens(line);
    match &*tokens.value()?.unwrap_or_default().to_ascii_lowercase() {
        "" | "@relation" => return Ok(None),
        "@data" => return Ok(Some(tokens.0.len())),
        "@attribute" => {}
        _ => return Err(unclear()),
    }
    let name = tokens.value()?.ok_or_else(unclear)?;
    let mut attribute = Attribute { values: None, omitted: "0".into() };
    let kind = if tokens.eat('{') {
        let mut values = Vec::new();
        while let Some(value) = tokens.value()? {
            values.push(value.into_owned());
        }
        attribute.omitted = values.first().cloned().unwrap_or_default();
        attribute.values = Some(values.into_iter().collect());
        tokens.eat('}').then_some(Kind::Category).ok_or_else(unclear)?
    } else {
        // A range may follow the type, as in `real [0, 1]`.
        let kind = tokens.value()?.ok_or_else(unclear)?.to_ascii_lowercase();
        match kind.split('[').next().unwrap_or_default() {
            "numeric" | "real" | "integer" => Kind::Number,
            "string" => Kind::Text,
            "date" => Kind::Date,
            "relational" => {
                return Err(Problem::Unsupported { what: "this is a relational attribute".into() });
            }
            _ => return Err(unclear()),
        }
    };
    // ARFF cannot mark its class. By custom it has this name, or else it comes last.
    let part = name.eq_ignore_ascii_case("class").then_some(Part::Label);
    attributes.push(attribute);
    headings.push(&name, Declared::new(Some(kind), part)).map(|()| None)
}

/// Comments are never decoded, since old files have them in all kinds of encodings.
fn is_comment(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"%")
}

struct Attribute {
    /// The values that it may have, if it is nominal.
    values: Option<FxHashSet<String>>,
    /// Its value in a sparse row that leaves it out.
    omitted: String,
}

struct Arff {
    attributes: Vec<Attribute>,
    /// The positions of the nominal ones.
    nominals: Vec<usize>,
}

impl Arff {
    #[inline]
    fn push(&self, value: &str, row: &mut NewRow<'_>) -> Result<(), Problem> {
        match self.attributes.get(row.found).and_then(|attribute| attribute.values.as_ref()) {
            Some(values) if values.contains(value) => row.push_present(value),
            Some(_) if value != "?" => Err(Problem::Undeclared { word: value.to_owned() }),
            _ => row.push(value),
        }
    }

    /// Adds the next value to the row, and returns whether there was one.
    #[inline]
    fn push_next(&self, tokens: &mut Tokens<'_>, row: &mut NewRow<'_>) -> Result<bool, Problem> {
        tokens.skip_separators();
        let is_quoted = tokens.0.starts_with(['\'', '"']);
        match tokens.value()? {
            None => return Ok(false),
            // Without quotes this is a missing cell, even if the header declares such a value.
            Some(value) if value == "?" && !is_quoted => row.push("?")?,
            Some(value) => self.push(&value, row)?,
        }
        Ok(true)
    }

    /// Reads the rest of a row such as `{1 5.5, 3 red}`, whose columns count from 0.
    fn sparse(&self, tokens: &mut Tokens<'_>, row: &mut NewRow<'_>) -> Result<(), Problem> {
        let fill = |row: &mut NewRow<'_>, end: usize| {
            self.attributes[row.found..end]
                .iter()
                .try_for_each(|each| self.push(&each.omitted, row))
        };
        let unclear =
            || Problem::damaged("a sparse row must pair rising column numbers with values");
        while let Some(column) = tokens.value()? {
            let free = row.found..self.attributes.len();
            fill(row, column.parse().ok().filter(|at| free.contains(at)).ok_or_else(unclear)?)?;
            self.push_next(tokens, row)?.then_some(()).ok_or_else(unclear)?;
        }
        tokens.eat('}').then_some(()).ok_or_else(unclear)?;
        fill(row, self.attributes.len())
    }
}

impl Grammar for Arff {
    fn parse(&self, line: &[u8], row: &mut NewRow<'_>) -> Result<(), Problem> {
        if is_comment(line) {
            return Ok(());
        }
        let mut tokens = Tokens(utf8(line)?);
        if tokens.eat('{') {
            self.sparse(&mut tokens, row)?;
        }
        loop {
            // Nominal values are checked against the header, so a run of numbers stops at one.
            let nominal = self.nominals.get(self.nominals.partition_point(|&at| at < row.found));
            tokens.skip_separators();
            tokens.0 = row.push_numbers(tokens.0, b',', nominal.copied().unwrap_or(usize::MAX));
            if !self.push_next(&mut tokens, row)? {
                break;
            }
        }
        if tokens.eat('{') {
            return Err(Problem::Unsupported { what: "this row has a weight".into() });
        }
        if tokens.eat('}') { Err(Problem::damaged("a brace closes nothing")) } else { Ok(()) }
    }
}

/// The rest of a line. As in Weka, any run of commas and spaces separates its values.
struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    #[inline]
    fn skip_separators(&mut self) {
        let count = self.0.bytes().take_while(|byte| matches!(byte, b' ' | b'\t' | b',')).count();
        self.0 = &self.0[count..];
    }

    /// Passes over a brace, if it comes next.
    fn eat(&mut self, brace: char) -> bool {
        self.skip_separators();
        self.0.strip_prefix(brace).map(|rest| self.0 = rest).is_some()
    }

    /// The next value, unless a brace, a comment or the end comes first.
    #[inline]
    fn value(&mut self) -> Result<Option<Cow<'a, str>>, Problem> {
        self.skip_separators();
        if let Some(&quote @ (b'\'' | b'"')) = self.0.as_bytes().first() {
            return self.quoted(quote.into()).map(|value| Some(value.into()));
        }
        let ends = |byte: &u8| matches!(byte, b' ' | b'\t' | b',' | b'{' | b'}');
        let value;
        (value, self.0) = self.0.split_at(self.0.bytes().take_while(|byte| !ends(byte)).count());
        // Weka also ends a value at a percent sign within it, which would cut `50%off` short unseen.
        if value.starts_with('%') {
            self.0 = "";
            return Ok(None);
        }
        Ok((!value.is_empty()).then_some(value.into()))
    }

    fn quoted(&mut self, quote: char) -> Result<String, Problem> {
        let (mut letters, mut value) = (self.0[1..].chars(), String::new());
        loop {
            match letters.next().ok_or(Problem::OpenQuote)? {
                '\\' => value.push(match letters.next().ok_or(Problem::OpenQuote)? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    first @ '0'..='7' => octal(first, &mut letters),
                    other => other,
                }),
                letter if letter == quote => break,
                letter => value.push(letter),
            }
        }
        self.0 = letters.as_str();
        Ok(value)
    }
}

/// The character of an escape such as `\101`. It takes up to two more digits, while it fits in a byte.
fn octal(first: char, letters: &mut Chars<'_>) -> char {
    let mut code = first as u8 - b'0';
    for _ in 0..2 {
        let digit = letters.clone().next().and_then(|next| next.to_digit(8));
        let Some((high, low)) = code.checked_mul(8).zip(digit) else { break };
        code = high + low as u8;
        letters.next();
    }
    code.into()
}
