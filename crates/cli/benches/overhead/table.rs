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

impl Row<'_> {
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
    let line = format!("{work:<42} {cost:>10}  {spread:<16}  {budget:<13}  {basis}");
    println!("{}", line.trim_end());
}
