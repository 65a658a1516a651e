//! The table of results.

/// One figure, taken once in each round.
pub struct Rounds(Vec<f64>);

impl FromIterator<f64> for Rounds {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

impl Rounds {
    pub fn best(&self) -> f64 {
        self.0[0]
    }

    pub fn median(&self) -> f64 {
        self.quartile(2)
    }

    fn quartile(&self, which: usize) -> f64 {
        self.0[((self.0.len() - 1) * which + 2) / 4]
    }
}

pub struct Row<'a> {
    pub work: &'a str,
    pub value: f64,
    pub unit: &'a str,
    /// The same figure round by round, for its spread.
    pub rounds: &'a Rounds,
    pub budget: Option<f64>,
    /// The absolute figures behind a ratio.
    pub basis: String,
}

pub fn print_heading() {
    print_columns(["Work", "Cost", "Quartiles", "Budget", "Basis"]);
}

/// For each contestant, its name and what each round gave. The reference comes first, then ours.
pub type Results<T> = [(&'static str, Vec<T>)];

/// Our row and the peers' below it, each against the reference in the same round.
pub fn print_against<T>(
    work: &str,
    results: &Results<T>,
    (unit, budget): (&str, Option<f64>),
    figure: impl Fn(&T, &T) -> f64,
    basis: impl Fn(f64, &[T], &[T]) -> String,
) {
    let (_, reference) = &results[0];
    for (index, (name, own)) in results[1..].iter().enumerate() {
        let rounds: &Rounds = &reference.iter().zip(own).map(|(a, b)| figure(a, b)).collect();
        let indented = format!("  {name}");
        let (work, budget) = if index == 0 { (work, budget) } else { (&*indented, None) };
        Row::print_median(work, unit, rounds, budget, basis(rounds.median(), reference, own));
    }
}

/// The same for times in seconds.
pub fn print_ratios(work: &str, results: &Results<f64>, budget: f64) {
    let milliseconds = |all: &[f64]| Rounds::from_iter(all.iter().copied()).median() * 1e3;
    let basis = |_, reference: &[f64], own: &[f64]| {
        format!("{:.1} ms against {:.1} ms", milliseconds(own), milliseconds(reference))
    };
    print_against(work, results, ("x", Some(budget)), |reference, own| own / reference, basis);
}

impl Row<'_> {
    pub fn print_median(
        work: &str,
        unit: &str,
        rounds: &Rounds,
        budget: Option<f64>,
        basis: String,
    ) {
        Row { work, value: rounds.median(), unit, rounds, budget, basis }.print();
    }

    pub fn print(&self) {
        let Self { work, value, unit, rounds, budget, basis } = self;
        let spread = format!("{:.2} to {:.2}", rounds.quartile(1), rounds.quartile(3));
        let verdict =
            |most| format!("{most} {unit}, {}", if *value <= most { "met" } else { "OVER" });
        let budget = budget.map_or_else(String::new, verdict);
        print_columns([work, &format!("{value:.2} {unit}"), &spread, &budget, basis]);
    }
}

fn print_columns([work, cost, spread, budget, basis]: [&str; 5]) {
    let line = format!("{work:<46} {cost:>10}  {spread:<16}  {budget:<13}  {basis}");
    println!("{}", line.trim_end());
}
