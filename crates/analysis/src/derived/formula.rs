//! Arithmetic over named inputs.

use super::{Inputs, Lack, Trust, Value};

const MOST_NESTING: usize = 32;

/// A formula in postfix order, so that evaluating it needs no recursion.
#[derive(Clone, Debug)]
pub struct Formula(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Number(f64),
    /// With the offset of its name.
    Input(String, usize),
    Operator(char),
}

/// What is wrong, and at which byte.
pub type Fault = (usize, String);

impl Formula {
    /// Reads `text` from byte `start` on.
    pub fn parse(text: &str, start: usize) -> Result<Self, Fault> {
        let mut parser = Parser { text, at: start, steps: Vec::new() };
        parser.sum(0)?;
        match parser.peek() {
            None => Ok(Self(parser.steps)),
            Some(')') => parser.fail("this ) closes nothing; remove it, or add a ( before it"),
            Some(',') => parser.fail(
                "a comma has no meaning here; write numbers as 1234.5, and give each metric its \
                 own --metric",
            ),
            Some(_) => parser.fail(
                "an operator is missing; write +, -, * or /, or put an event's whole name in { }",
            ),
        }
    }

    /// The names that it uses, with their offsets.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.iter().filter_map(|step| match step {
            Step::Input(name, at) => Some((name.as_str(), *at)),
            _ => None,
        })
    }

    pub fn evaluate(&self, inputs: &dyn Inputs) -> Result<Value, Lack<'_>> {
        let (mut stack, mut trust) = (Vec::<f64>::new(), Trust::Measured);
        for step in &self.0 {
            let number = match step {
                Step::Number(number) => *number,
                Step::Input(name, _) => {
                    let value = inputs.get(name).ok_or(Lack::Input(name))?;
                    trust = trust.max(value.trust);
                    value.number
                }
                Step::Operator(operator) => {
                    let (right, left) = stack.pop().zip(stack.pop()).expect("it was parsed");
                    match operator {
                        '+' => left + right,
                        '-' => left - right,
                        '*' => left * right,
                        _ if right == 0.0 => return Err(Lack::ZeroDivisor),
                        _ => left / right,
                    }
                }
            };
            if !number.is_finite() {
                return Err(Lack::Overflow);
            }
            stack.push(number);
        }
        // Adding zero turns a negative zero into the usual one.
        Ok(Value { number: stack[0] + 0.0, trust })
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    steps: Vec<Step>,
}

impl Parser<'_> {
    /// Skips white space.
    fn peek(&mut self) -> Option<char> {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest.chars().next()
    }

    fn take(&mut self, choices: &[char]) -> Option<char> {
        self.peek().filter(|next| choices.contains(next)).inspect(|_| self.at += 1)
    }

    fn fail<T>(&self, message: impl Into<String>) -> Result<T, Fault> {
        Err((self.at, message.into()))
    }

    fn sum(&mut self, depth: usize) -> Result<(), Fault> {
        self.product(depth)?;
        while let Some(operator) = self.take(&['+', '-']) {
            self.product(depth)?;
            self.steps.push(Step::Operator(operator));
        }
        Ok(())
    }

    fn product(&mut self, depth: usize) -> Result<(), Fault> {
        self.operand(depth)?;
        while let Some(operator) = self.take(&['*', '/']) {
            self.operand(depth)?;
            self.steps.push(Step::Operator(operator));
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<(), Fault> {
        let (next, start) = (self.peek(), self.at);
        let rest = &self.text[start..];
        match next {
            Some('(' | '-') if depth == MOST_NESTING => {
                return self.fail(format!(
                    "this is nested more than {MOST_NESTING} deep; make a part a metric of its own"
                ));
            }
            Some('-') => {
                self.at += 1;
                self.operand(depth + 1)?;
                self.steps.extend([Step::Number(-1.0), Step::Operator('*')]);
            }
            Some('(') => {
                self.at += 1;
                self.sum(depth + 1)?;
                match (self.take(&[')']), self.peek()) {
                    (Some(_), _) => {}
                    (None, None) => return Err((start, "this ( is never closed; add a )".into())),
                    (None, Some(_)) => return self.fail("write +, -, *, / or ) here"),
                }
            }
            Some('{') => {
                let Some(end) = rest.find('}') else {
                    return self.fail("this { is never closed; add a } after the event's name");
                };
                self.steps.push(Step::Input(rest[1..end].trim().to_owned(), start));
                self.at += end + 1;
            }
            Some('0'..='9' | '.') => {
                let word = word(rest, |before, c| {
                    c == '.' || matches!(c, '+' | '-') && before.ends_with(['e', 'E'])
                });
                let Some(number) = word.parse().ok().filter(|n: &f64| n.is_finite()) else {
                    return self.fail("this is not a number; write it as 64, 0.5 or 2.4e9");
                };
                self.steps.push(Step::Number(number));
                self.at += word.len();
            }
            Some('a'..='z' | 'A'..='Z' | '_') => {
                let name = word(rest, |_, c| matches!(c, '.' | ':' | '-')).trim_end_matches('-');
                self.steps.push(Step::Input(name.to_owned(), start));
                self.at += name.len();
            }
            _ => return self.fail("write a number, a name, an {event} or a ( here"),
        }
        Ok(())
    }
}

/// The letters, digits and underscores that begin `text`, and what else `belongs` among them.
fn word(text: &str, belongs: fn(&str, char) -> bool) -> &str {
    let is_in = |at, c: char| c.is_ascii_alphanumeric() || c == '_' || belongs(&text[..at], c);
    &text[..text.char_indices().find(|&(at, c)| !is_in(at, c)).map_or(text.len(), |end| end.0)]
}
