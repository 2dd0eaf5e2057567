//! Simple TeX as plain text.

use crate::tag::superscript;

const DEEPEST: usize = 20;

/// `command=text`, for commands without arguments.
const SYMBOLS: &str = "alpha=α beta=β gamma=γ delta=δ epsilon=ε varepsilon=ε zeta=ζ eta=η theta=θ \
    iota=ι kappa=κ lambda=λ mu=μ nu=ν xi=ξ pi=π rho=ρ sigma=σ tau=τ upsilon=υ phi=φ varphi=φ chi=χ \
    psi=ψ omega=ω Gamma=Γ Delta=Δ Theta=Θ Lambda=Λ Xi=Ξ Pi=Π Sigma=Σ Phi=Φ Psi=Ψ Omega=Ω times=× \
    cdot=· pm=± mp=∓ div=÷ le=≤ leq=≤ ge=≥ geq=≥ ne=≠ neq=≠ approx=≈ sim=~ equiv=≡ propto=∝ ll=≪ \
    gg=≫ infty=∞ partial=∂ nabla=∇ hbar=ħ ell=ℓ circ=° odot=☉ oplus=⊕ in=∈ subset=⊂ cup=∪ cap=∩ \
    to=→ rightarrow=→ leftarrow=← rightleftharpoons=⇌ ldots=… cdots=… dots=… sum=∑ prod=∏ int=∫ \
    prime=′ %=% left= right= big= Big= displaystyle= textstyle= scriptstyle= rm= bf= it= !=";

/// The formula in one line of text, or `None` if it needs more than that.
pub(super) fn plain(tex: &str) -> Option<String> {
    let mut rest = tex;
    let text = sequence(&mut rest, 0)?;
    rest.is_empty().then(|| text.trim().to_owned())
}

/// Reads up to the closing brace or the end.
fn sequence(rest: &mut &str, depth: usize) -> Option<String> {
    let mut out = String::new();
    while !rest.is_empty() && !rest.starts_with('}') {
        if let Some(after) = rest.strip_prefix('^') {
            *rest = after;
            let raised = argument(rest, depth)?;
            let before = out.chars().next_back().map(|_| ')');
            out += &if raised == "°" {
                raised
            } else {
                superscript(before, &raised)
            };
        } else if let Some(after) = rest.strip_prefix('_') {
            *rest = after;
            let lowered = argument(rest, depth)?;
            if !lowered.bytes().all(|b| b.is_ascii_digit()) || out.ends_with(char::is_numeric) {
                out.push('_');
            }
            out += &grouped(lowered);
        } else {
            let item = item(rest, depth)?;
            // A mixed number or a product must not fuse into one number.
            if item.len() > 1
                && item.starts_with(char::is_numeric)
                && out.ends_with(char::is_numeric)
            {
                out.push(' ');
            }
            out += &item;
        }
    }
    Some(out)
}

fn argument(rest: &mut &str, depth: usize) -> Option<String> {
    *rest = rest.trim_start();
    Some(item(rest, depth)?.trim().to_owned())
}

fn item(rest: &mut &str, depth: usize) -> Option<String> {
    let first = rest.chars().next().filter(|_| depth < DEEPEST)?;
    *rest = &rest[first.len_utf8()..];
    match first {
        '{' => {
            let group = sequence(rest, depth + 1)?;
            *rest = rest.strip_prefix('}')?;
            Some(group)
        }
        '\\' => command(rest, depth + 1),
        '&' | '}' => None,
        '~' => Some(" ".into()),
        _ => Some(first.into()),
    }
}

fn command(rest: &mut &str, depth: usize) -> Option<String> {
    let letters = rest.bytes().take_while(u8::is_ascii_alphabetic).count();
    let (name, after) = rest.split_at_checked(letters.max(1))?;
    *rest = after;
    Some(match name {
        "," | ";" | ":" | " " | "quad" | "qquad" => " ".into(),
        "frac" | "tfrac" | "dfrac" => {
            let (above, below) = (argument(rest, depth)?, argument(rest, depth)?);
            let fraction = format!("{}/{}", grouped(above), grouped(below));
            // Without brackets, a factor after the fraction would seem to be below the line.
            let ends = |c: char| "=+-,.)}<>".contains(c);
            match rest.trim_start().chars().next() {
                Some(next) if !ends(next) => format!("({fraction})"),
                _ => fraction,
            }
        }
        "sqrt" if !rest.starts_with('[') => format!("√{}", grouped(argument(rest, depth)?)),
        "text" | "textrm" | "mbox" | "mathrm" | "mathbf" | "mathit" | "mathbb" | "mathcal"
        | "boldsymbol" | "operatorname" => {
            *rest = rest.trim_start();
            item(rest, depth)?
        }
        "sin" | "cos" | "tan" | "log" | "ln" | "exp" | "min" | "max" | "lim" => format!(" {name}"),
        _ => {
            let mut symbols = SYMBOLS.split(' ').filter_map(|pair| pair.split_once('='));
            symbols.find(|symbol| symbol.0 == name)?.1.into()
        }
    })
}

/// A term in brackets, unless it is one word or number.
pub(super) fn grouped(term: String) -> String {
    match term
        .chars()
        .all(|c| c.is_alphanumeric() || c == '.' || c == '\'')
    {
        true => term,
        false => format!("({term})"),
    }
}
