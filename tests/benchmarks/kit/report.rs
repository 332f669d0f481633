//! Results on standard output, as Markdown.

pub(crate) struct Report {
    has_misses: bool,
}

pub(crate) struct Table {
    title: String,
    /// The first is the header.
    rows: Vec<Vec<String>>,
    has_misses: bool,
}

impl Report {
    /// Starts with the hardware, without which no figure means anything.
    pub(crate) fn begin() -> Self {
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = info.lines().find_map(|line| line.strip_prefix("model name\t: "));
        let model = model.unwrap_or(std::env::consts::ARCH);
        let cores = std::thread::available_parallelism().unwrap();
        say(&format!("{model}, {cores} cores, {}", std::env::consts::OS));
        Self { has_misses: false }
    }

    pub(crate) fn add(&mut self, table: Table) {
        self.has_misses |= table.has_misses;
        let width = |at: usize| table.rows.iter().map(|row| row[at].chars().count()).max().unwrap();
        let widths: Vec<usize> = (0..table.rows[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} "));
            cells.collect::<String>() + "|"
        };
        let mut lines: Vec<String> = table.rows.iter().map(line).collect();
        lines.insert(1, line(&widths.iter().map(|width| "-".repeat(*width)).collect()));
        say(&format!("\n## {}\n\n{}", table.title, lines.join("\n")));
    }

    pub(crate) fn has_misses(&self) -> bool {
        self.has_misses
    }
}

impl Table {
    pub(crate) fn new(title: impl Into<String>, header: &[&str]) -> Self {
        let header = header.iter().map(|name| name.to_string()).collect();
        Self { title: title.into(), rows: vec![header], has_misses: false }
    }

    pub(crate) fn row(&mut self, cells: &[&dyn ToString]) {
        assert_eq!(cells.len(), self.rows[0].len(), "a row of `{}`", self.title);
        self.rows.push(cells.iter().map(|cell| cell.to_string()).collect());
    }

    /// A row whose last cell is `target`, and whether it is met.
    pub(crate) fn judged_row(&mut self, cells: &[&dyn ToString], target: &str, is_met: bool) {
        self.has_misses |= !is_met;
        let verdict = format!("{target}: {}", if is_met { "met" } else { "MISSED" });
        self.row(&[cells, &[&verdict]].concat());
    }
}

#[expect(clippy::print_stdout, reason = "the report is this program's output")]
fn say(text: &str) {
    println!("{text}");
}
