//! HTML-like tags, as they stand inside Markdown and wikitext.

/// A tag's attributes end within this many bytes, which keeps a run of `<` linear in time.
const LONGEST: usize = 4096;

pub(crate) struct Tag<'a> {
    /// In lower case.
    pub name: String,
    pub attributes: &'a str,
    pub closing: bool,
    /// The bytes from `<` through `>`.
    pub len: usize,
}

impl<'a> Tag<'a> {
    /// The tag at the start of `text`, if there is one.
    pub fn parse(text: &'a str) -> Option<Self> {
        let inner = text.strip_prefix('<')?;
        let (inner, closing) = inner
            .strip_prefix('/')
            .map_or((inner, false), |r| (r, true));
        if !inner.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return None;
        }
        let window = &inner.as_bytes()[..inner.len().min(LONGEST)];
        let end = memchr::memchr2(b'<', b'>', window).filter(|&end| window[end] == b'>')?;
        let name_end = inner[..=end].find(|c: char| !c.is_ascii_alphanumeric())?;
        let attributes = &inner[name_end..end];
        let separated = attributes.chars().next();
        separated
            .is_none_or(|c| c.is_whitespace() || c == '/')
            .then(|| Self {
                name: inner[..name_end].to_ascii_lowercase(),
                attributes,
                closing,
                len: text.len() - inner.len() + end + 1,
            })
    }

    pub fn is_self_closing(&self) -> bool {
        self.attributes.trim_end().ends_with('/')
    }
}

/// Whether an HTML element starts a new paragraph.
pub(crate) fn is_block(name: &str) -> bool {
    matches!(
        name,
        "address"
            | "article"
            | "aside"
            | "blockquote"
            | "body"
            | "caption"
            | "center"
            | "dd"
            | "details"
            | "div"
            | "dl"
            | "dt"
            | "fieldset"
            | "figcaption"
            | "figure"
            | "footer"
            | "form"
            | "header"
            | "hr"
            | "legend"
            | "li"
            | "main"
            | "nav"
            | "ol"
            | "p"
            | "pre"
            | "section"
            | "summary"
            | "table"
            | "tr"
            | "ul"
    ) || is_heading(name)
}

/// Whether an HTML element is a heading.
pub(crate) fn is_heading(name: &str) -> bool {
    matches!(name.as_bytes(), [b'h', b'1'..=b'6'])
}

/// Turns the end of `text`, from `start` on, into a superscript.
pub(crate) fn raise(text: &mut String, start: Option<usize>) {
    if let Some(start) = start.filter(|&start| text.is_char_boundary(start)) {
        let raised = text.split_off(start);
        text.push_str(&superscript(text.chars().next_back(), &raised));
    }
}

/// A superscript in plain text: raised digits or a caret, so that ten cubed is not read as 103.
pub(crate) fn superscript(before: Option<char>, raised: &str) -> String {
    const RAISED: [(char, char); 15] = [
        ('0', '⁰'),
        ('1', '¹'),
        ('2', '²'),
        ('3', '³'),
        ('4', '⁴'),
        ('5', '⁵'),
        ('6', '⁶'),
        ('7', '⁷'),
        ('8', '⁸'),
        ('9', '⁹'),
        ('+', '⁺'),
        ('-', '⁻'),
        ('−', '⁻'),
        ('–', '⁻'),
        (' ', ' '),
    ];
    let raise = |c| RAISED.iter().find(|pair| pair.0 == c).map(|pair| pair.1);
    let is_power = before.is_some_and(|c| c.is_alphanumeric() || c == ')')
        && raised.starts_with(|c: char| c.is_alphanumeric() || "(-−".contains(c))
        && !matches!(raised, "st" | "nd" | "rd" | "th" | "e" | "er" | "TM");
    match raised.chars().map(raise).collect() {
        Some(digits) => digits,
        None if !is_power => raised.to_owned(),
        None if raised.chars().all(char::is_alphanumeric) => format!("^{raised}"),
        None => format!("^({raised})"),
    }
}
