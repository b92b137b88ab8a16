//! A seed and the input of each frame, and their text form.

use std::fmt;
use std::str::FromStr;

use thiserror::Error;

use crate::console::Input;

const HEADER: &str = "kilocart-input";
const VERSION: &str = "1";

/// The letters of the buttons, in the order of their bits.
const BUTTONS: &str = "LRUDOX";

/// All that it takes to play a cart again exactly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recording {
    pub seed: u32,
    pub frames: Vec<Input>,
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("line {line}: {message}")]
pub struct RecordingError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl Recording {
    /// Over four hours at 60 frames a second.
    pub const MAX_FRAMES: usize = 1_000_000;

    /// The input of a frame. After the end, nothing is pressed.
    pub fn input(&self, frame: usize) -> Input {
        let resting = || Input { mouse: self.frames.last().map_or((0, 0), |last| last.mouse), ..Input::default() };
        self.frames.get(frame).copied().unwrap_or_else(resting)
    }

    fn read_line(&mut self, first: &str, mut words: std::str::SplitWhitespace) -> Result<(), String> {
        if first == "seed" {
            self.seed = number(words.next().unwrap_or_default(), "a seed from 0 to 4294967295")?;
            return words.next().map_or(Ok(()), |extra| Err(format!("unexpected {extra:?} after the seed")));
        }
        let count: usize = number(first, "a number of frames")?;
        if count > Self::MAX_FRAMES - self.frames.len() {
            return Err(format!("a recording may have at most {} frames", Self::MAX_FRAMES));
        }
        let mut input = Input::default();
        words.try_for_each(|word| read_word(word, &mut input))?;
        self.frames.extend(std::iter::repeat_n(input, count));
        Ok(())
    }
}

fn number<T: FromStr>(text: &str, expected: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("expected {expected}, found {text:?}"))
}

fn read_buttons(letters: &str) -> Result<u16, String> {
    letters.chars().filter(|&letter| letter != '-').try_fold(0, |bits, letter| {
        let bit = BUTTONS.find(letter.to_ascii_uppercase());
        bit.map(|bit| bits | 1 << bit).ok_or_else(|| format!("{letter:?} is not a button; they are {BUTTONS}"))
    })
}

fn read_word(word: &str, input: &mut Input) -> Result<(), String> {
    match word.split_once('=') {
        None => input.buttons |= read_buttons(word)?,
        Some(("p2", letters)) => input.buttons |= read_buttons(letters)? << 8,
        Some(("mouse", place)) => {
            let (x, y) = place.split_once(',').unwrap_or((place, ""));
            input.mouse = (number(x, "mouse=X,Y")?, number(y, "mouse=X,Y")?);
        }
        Some(("click", value)) => input.clicks = number(value, "the mouse buttons as a number")?,
        Some(("wheel", value)) => input.wheel = number(value, "-1, 0 or 1")?,
        Some(("type", value)) => input.typed = number(value, "a character's number")?,
        Some(("key", value)) => input.key = number(value, "a scancode")?,
        Some(("menu", value)) => input.menu = number(value, "a menu item's number")?,
        Some((name, _)) => {
            return Err(format!("unknown field {name:?}; they are p2, mouse, click, wheel, type, key and menu"));
        }
    }
    Ok(())
}

impl FromStr for Recording {
    type Err = RecordingError;

    fn from_str(text: &str) -> Result<Self, RecordingError> {
        let lines = text.lines().map(|line| line.split('#').next().unwrap_or(line));
        let mut lines = (1..)
            .zip(lines.map(str::split_whitespace))
            .filter_map(|(line, mut words)| Some((line, words.next()?, words)));
        let (line, version) = match lines.next() {
            Some((line, HEADER, mut words)) => (line, words.next().unwrap_or_default()),
            other => {
                let message = format!("this is not a recording: it should start with \"{HEADER} {VERSION}\"");
                return Err(RecordingError { line: other.map_or(1, |first| first.0), message });
            }
        };
        if version != VERSION {
            let message = format!("the recording is of version {version:?}, and this kilocart reads version {VERSION}");
            return Err(RecordingError { line, message });
        }
        let mut recording = Self::default();
        for (line, first, words) in lines {
            recording.read_line(first, words).map_err(|message| RecordingError { line, message })?;
        }
        Ok(recording)
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{HEADER} {VERSION}\nseed {}", self.seed)?;
        for run in self.frames.chunk_by(PartialEq::eq) {
            let Input { buttons, mouse, clicks, wheel, typed, key, menu } = run[0];
            let letters =
                |bits: u16| BUTTONS.char_indices().filter(|(bit, _)| bits >> bit & 1 != 0).map(|it| it.1).collect();
            let [first, second]: [String; 2] = [buttons, buttons >> 8].map(letters);
            write!(out, "{} {}", run.len(), if first.is_empty() { "-" } else { &first })?;
            if !second.is_empty() {
                write!(out, " p2={second}")?;
            }
            if mouse != (0, 0) {
                write!(out, " mouse={},{}", mouse.0, mouse.1)?;
            }
            let numbers = [clicks.into(), i16::from(wheel), typed.into(), key.into(), menu.into()];
            for (name, value) in
                ["click", "wheel", "type", "key", "menu"].into_iter().zip(numbers).filter(|it| it.1 != 0)
            {
                write!(out, " {name}={value}")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_it_writes() {
        let text = "kilocart-input 1\nseed 7\n3 -\n2 RX p2=L\n1 - mouse=-3,40 click=1 wheel=-1 type=97 key=4 menu=2\n";
        let recording: Recording = text.parse().unwrap();
        assert_eq!((recording.seed, recording.frames.len(), recording.frames[3].buttons), (7, 6, 0x0122));
        assert_eq!(recording.to_string(), text);
        assert_eq!(recording.input(6), Input { mouse: (-3, 40), ..Input::default() });
    }

    #[test]
    fn allows_comments_blank_lines_and_small_letters() {
        let recording: Recording = "# jump\r\nkilocart-input 1\r\n\r\n2 ro # now\r\n".parse().unwrap();
        assert_eq!(recording.frames, [Input { buttons: 0x12, ..Input::default() }; 2]);
    }

    #[test]
    fn errors_name_the_line() {
        let error = |text: &str| text.parse::<Recording>().unwrap_err().to_string();
        assert!(error("").starts_with("line 1: this is not a recording"));
        assert!(error("kilocart-input 2").contains("version \"2\""));
        assert_eq!(error("kilocart-input 1\n\n4 Q"), "line 3: 'Q' is not a button; they are LRUDOX");
        assert_eq!(error("kilocart-input 1\n1 mouse=3"), "line 2: expected mouse=X,Y, found \"\"");
        assert!(error("kilocart-input 1\n99999999999 -").contains("at most"));
    }
}
