//! The arithmetic that makes an event's value from its counts.

mod parse;

pub(crate) use parse::FREQUENCY;

use std::fmt;

/// Evaluation happens in signal handlers, so its stack has a fixed size.
const DEEPEST: usize = 32;
/// Events made of events can double in length at each step.
pub(crate) const LONGEST: usize = 4096;

/// One step, in postfix order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token {
    /// The count with this index.
    Operand(usize),
    Number(f64),
    Apply(Operator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// Tokens that leave exactly one value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expression(Vec<Token>);

impl Expression {
    /// The first count, unchanged.
    pub fn plain() -> Self {
        Self(vec![Token::Operand(0)])
    }

    pub fn new(tokens: Vec<Token>) -> Result<Self, String> {
        if tokens.len() > LONGEST {
            return Err(format!("it has more than {LONGEST} steps"));
        }
        let mut depth = 0;
        for token in &tokens {
            depth = match token {
                Token::Apply(operator) if depth < 2 => {
                    return Err(format!("`{operator}` lacks an operand"));
                }
                Token::Apply(_) => depth - 1,
                _ if depth == DEEPEST => return Err(format!("it nests deeper than {DEEPEST}")),
                _ => depth + 1,
            };
        }
        match depth {
            0 => Err("it is empty".into()),
            1 => Ok(Self(tokens)),
            _ => Err("an operator is missing".into()),
        }
    }

    /// The first `count` operands, with `operator` between each two.
    pub fn chain(operator: Operator, count: usize) -> Result<Self, String> {
        let rest = (1..count).flat_map(|index| [Token::Operand(index), Token::Apply(operator)]);
        Self::new([Token::Operand(0)].into_iter().chain(rest).collect())
    }

    /// Whether the values for several threads add up to the value for their summed counts.
    pub fn is_additive(&self) -> bool {
        // For each value on the stack, whether it depends on a count.
        let mut stack = Vec::new();
        self.0.iter().all(|token| {
            let Token::Apply(operator) = token else {
                stack.push(token.operand().is_some());
                return true;
            };
            let (right, left) = (stack.pop() == Some(true), stack.pop() == Some(true));
            stack.push(left || right);
            match operator {
                Operator::Add | Operator::Subtract => left == right,
                Operator::Multiply => !(left && right),
                Operator::Divide => !right,
            }
        })
    }

    /// Whether it could turn counts into a negative value.
    pub fn subtracts(&self) -> bool {
        self.0.iter().any(|token| match *token {
            Token::Number(number) => number < 0.0,
            other => other == Token::Apply(Operator::Subtract),
        })
    }

    pub fn tokens(&self) -> &[Token] {
        &self.0
    }

    /// The operand, if that is all there is.
    pub fn sole_operand(&self) -> Option<usize> {
        match self.0[..] {
            [Token::Operand(index)] => Some(index),
            _ => None,
        }
    }

    /// The constant, if the value is the first count times a positive constant.
    pub fn factor(&self) -> Option<f64> {
        match self.0[..] {
            [Token::Operand(0)] => Some(1.0),
            [Token::Operand(0), Token::Number(factor), Token::Apply(Operator::Multiply)] => {
                (factor > 0.0).then_some(factor)
            }
            _ => None,
        }
    }

    /// Exact while every step is a whole number below 2^53. The result is cut to a whole number,
    /// and a division by zero gives 0.
    #[inline]
    pub fn evaluate(&self, operand: impl Fn(usize) -> i64) -> i64 {
        match self.sole_operand() {
            Some(index) => operand(index),
            None => self.calculate(&operand),
        }
    }

    fn calculate(&self, operand: &dyn Fn(usize) -> i64) -> i64 {
        let (mut stack, mut depth) = ([0.0; DEEPEST], 0);
        for token in &self.0 {
            let value = match *token {
                Token::Operand(index) => operand(index) as f64,
                Token::Number(number) => number,
                Token::Apply(operator) => {
                    depth -= 2;
                    operator.apply(stack[depth], stack[depth + 1])
                }
            };
            stack[depth] = value;
            depth += 1;
        }
        stack[0] as i64
    }
}

impl Token {
    pub fn operand(&self) -> Option<usize> {
        if let Self::Operand(index) = self { Some(*index) } else { None }
    }
}

impl Operator {
    fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide if right == 0.0 => 0.0,
            Self::Divide => left / right,
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
        })
    }
}

/// As in PAPI's event files: `N0|N1|+|`.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|token| match token {
            Token::Operand(index) => write!(f, "N{index}|"),
            Token::Number(number) => write!(f, "{number}|"),
            Token::Apply(operator) => write!(f, "{operator}|"),
        })
    }
}
