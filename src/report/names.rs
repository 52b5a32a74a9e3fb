//! Long lists of names, as lines.

const WIDTH: usize = 100;
const MOST_LINES: usize = 12;

pub(super) fn wrapped(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let lines = in_lines(names).into_iter();
    lines.map(|(line, _)| line).collect()
}

/// Like [`wrapped`], but what would take more than a few lines is only counted.
pub(super) fn abridged(names: &[String]) -> Vec<String> {
    let (mut lines, mut named) = (Vec::new(), 0);
    for (line, count) in in_lines(names).into_iter().take(MOST_LINES) {
        lines.push(line);
        named += count;
    }
    if named < names.len() {
        lines.push(format!("and {} more", names.len() - named));
    }
    lines
}

/// Each line, and how many names it holds.
fn in_lines(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<(String, usize)> {
    let mut lines: Vec<(String, usize)> = Vec::new();
    for name in names {
        let name = name.as_ref();
        match lines.last_mut() {
            Some((line, count)) if line.len() + name.len() < WIDTH => {
                line.extend([", ", name]);
                *count += 1;
            }
            _ => lines.push((name.to_owned(), 1)),
        }
    }
    lines
}
