//! Formulas as text, in postfix and in infix notation.

use super::{Expression, Operator, Token};

/// PAPI's symbol for the processor's highest frequency in hertz.
pub(crate) const FREQUENCY: &str = "#";

impl Expression {
    /// Parses `N0|N1|2|*|+|`. `hertz` is the value of [`FREQUENCY`].
    pub fn parse_postfix(text: &str, hertz: f64) -> Result<Self, String> {
        let words = text.split('|').map(str::trim).filter(|word| !word.is_empty());
        Self::new(words.map(|word| token(word, hertz)).collect::<Result<_, _>>()?)
    }

    /// Parses `(N0 + N1) * 2`.
    pub fn parse_infix(text: &str, hertz: f64) -> Result<Self, String> {
        // `None` stands for an open parenthesis.
        let (mut tokens, mut waiting) = (Vec::new(), Vec::<Option<Operator>>::new());
        let mut wants_value = true;
        for word in infix_words(text) {
            let operator = operator(word);
            if wants_value != (operator.is_none() && word != ")") {
                let missing = if wants_value { "an operand" } else { "an operator" };
                return Err(format!("{missing} is missing before `{word}`"));
            }
            wants_value = operator.is_some() || word == "(";
            if word == "(" {
                waiting.push(None);
            } else if word == ")" {
                release(&mut waiting, 0, &mut tokens);
                waiting.pop().ok_or("a `)` has no `(`")?;
            } else if let Some(operator) = operator {
                release(&mut waiting, precedence(operator), &mut tokens);
                waiting.push(Some(operator));
            } else {
                tokens.push(token(word, hertz)?);
            }
        }
        release(&mut waiting, 0, &mut tokens);
        if waiting.is_empty() { Self::new(tokens) } else { Err("a `(` has no `)`".into()) }
    }

    /// Parses a formula of the built-in tables: infix over names, with spaces around each sign.
    pub fn parse_table(text: &str) -> (Self, Vec<&str>) {
        let mut names = Vec::new();
        let numbered = text.split_whitespace().map(|word| {
            if !word.starts_with(char::is_alphabetic) {
                return word.to_owned();
            }
            names.push(word);
            format!("N{}", names.len() - 1)
        });
        let numbered = numbered.collect::<Vec<_>>().join(" ");
        (Self::parse_infix(&numbered, 0.0).expect("the tables' formulas are well formed"), names)
    }
}

/// Moves out the waiting operators that bind at least as tightly as `least`.
fn release(waiting: &mut Vec<Option<Operator>>, least: u8, tokens: &mut Vec<Token>) {
    let is_due = |top: &mut Option<Operator>| top.is_some_and(|it| precedence(it) >= least);
    tokens.extend(std::iter::from_fn(|| waiting.pop_if(is_due)?).map(Token::Apply));
}

fn infix_words(text: &str) -> impl Iterator<Item = &str> {
    const SIGNS: [char; 6] = ['+', '-', '*', '/', '(', ')'];
    let pieces = text.split_whitespace().flat_map(|piece| piece.split_inclusive(SIGNS));
    let words = pieces.flat_map(|piece| {
        <[&str; 2]>::from(piece.split_at(piece.find(SIGNS).unwrap_or(piece.len())))
    });
    words.filter(|word| !word.is_empty())
}

fn token(word: &str, hertz: f64) -> Result<Token, String> {
    let operand = || word.strip_prefix(['N', 'n'])?.parse().ok().map(Token::Operand);
    let number = || word.parse().ok().filter(|it: &f64| it.is_finite()).map(Token::Number);
    let frequency = || (word == FREQUENCY).then_some(Token::Number(hertz));
    (operator(word).map(Token::Apply).or_else(operand).or_else(number).or_else(frequency))
        .ok_or_else(|| {
            format!("`{word}` is not an operand (N0, N1...), a number or one of + - * /")
        })
}

fn operator(word: &str) -> Option<Operator> {
    match word {
        "+" => Some(Operator::Add),
        "-" => Some(Operator::Subtract),
        "*" => Some(Operator::Multiply),
        "/" => Some(Operator::Divide),
        _ => None,
    }
}

fn precedence(operator: Operator) -> u8 {
    match operator {
        Operator::Add | Operator::Subtract => 1,
        Operator::Multiply | Operator::Divide => 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infix_follows_the_usual_precedence() {
        for (infix, postfix, is_additive) in [
            ("N0+N1*2", "N0|N1|2|*|+|", true),
            ("N0 - N1 - N2", "N0|N1|-|N2|-|", true),
            ("((n0+N1)) / (2*0.5)", "N0|N1|+|2|0.5|*|/|", true),
            ("N1*#/N0", "N1|5|*|N0|/|", false),
            ("N0*N1", "N0|N1|*|", false),
            ("N0+1", "N0|1|+|", false),
        ] {
            let expression = Expression::parse_infix(infix, 5.0).unwrap();
            assert_eq!(expression.to_string(), postfix);
            assert_eq!(expression.is_additive(), is_additive, "{infix}");
            assert_eq!(Expression::parse_postfix(postfix, 0.0), Ok(expression));
        }
    }

    #[test]
    fn a_malformed_formula_is_told_what_is_wrong() {
        for (infix, problem) in [
            ("N0 N1 +", "an operator is missing before `N1`"),
            ("N0+*N1", "an operand is missing before `*`"),
            ("()", "an operand is missing before `)`"),
            ("N0+", "`+` lacks an operand"),
            ("(N0", "has no `)`"),
            ("N0)", "has no `(`"),
            ("N0*inf", "`inf` is not an operand"),
            ("", "empty"),
        ] {
            let message = Expression::parse_infix(infix, 0.0).unwrap_err();
            assert!(message.contains(problem), "{infix}: {message}");
        }
    }
}
