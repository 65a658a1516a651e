// cargo add nonius-regions --path NONIUS/crates/regions
use nonius_regions::Region;

fn main() {
    let _solve = Region::begin("solve");
    let mut sum = 0;
    for step in 1..=10 {
        let _step = Region::begin("step");
        sum += step;
    }
    println!("{sum}");
}
