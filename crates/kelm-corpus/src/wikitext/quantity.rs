//! Templates that show numbers. Each gives the figure that the editor wrote; none is computed.

use super::formula::grouped;
use super::template::Call;

/// The codes of `{{convert}}`, then the name of one and of many. Any other code shows as written.
const UNITS: &[(&str, &str, &str)] = &[
    ("km", "kilometre", "kilometres"),
    ("m", "metre", "metres"),
    ("cm", "centimetre", "centimetres"),
    ("mm", "millimetre", "millimetres"),
    ("um μm", "micrometre", "micrometres"),
    ("nm", "nanometre", "nanometres"),
    ("mi smi", "mile", "miles"),
    ("nmi", "nautical mile", "nautical miles"),
    ("yd", "yard", "yards"),
    ("ft foot feet", "foot", "feet"),
    ("in", "inch", "inches"),
    ("AU au", "astronomical unit", "astronomical units"),
    ("ly", "light-year", "light-years"),
    ("pc", "parsec", "parsecs"),
    ("km2 sqkm", "square kilometre", "square kilometres"),
    ("m2 sqm", "square metre", "square metres"),
    ("cm2", "square centimetre", "square centimetres"),
    ("sqmi mi2", "square mile", "square miles"),
    ("sqft ft2", "square foot", "square feet"),
    ("ha", "hectare", "hectares"),
    ("acre", "acre", "acres"),
    ("km3", "cubic kilometre", "cubic kilometres"),
    ("m3", "cubic metre", "cubic metres"),
    ("cm3 cc", "cubic centimetre", "cubic centimetres"),
    ("cumi mi3", "cubic mile", "cubic miles"),
    ("cuft ft3", "cubic foot", "cubic feet"),
    ("L l", "litre", "litres"),
    ("USgal usgal", "US gallon", "US gallons"),
    ("impgal", "imperial gallon", "imperial gallons"),
    ("oilbbl", "barrel", "barrels"),
    ("kg", "kilogram", "kilograms"),
    ("g", "gram", "grams"),
    ("t MT", "tonne", "tonnes"),
    ("LT", "long ton", "long tons"),
    ("ST", "short ton", "short tons"),
    ("lb", "pound", "pounds"),
    ("oz", "ounce", "ounces"),
    ("carat", "carat", "carats"),
    ("s", "second", "seconds"),
    ("h", "hour", "hours"),
    ("d", "day", "days"),
    ("PD", "inhabitant", "inhabitants"),
    ("mph", "mile per hour", "miles per hour"),
    ("kph kmh", "kilometre per hour", "kilometres per hour"),
    ("kn knot", "knot", "knots"),
    ("C °C C-change", "°C", "°C"),
    ("F °F F-change", "°F", "°F"),
    ("K K-change", "K", "K"),
];

const MULTIPLES: [(&str, &str, &str); 4] = [
    ("e3", "k", "thousand"),
    ("e6", "M", "million"),
    ("e9", "G", "billion"),
    ("e12", "T", "trillion"),
];

pub(super) fn render(name: &str, call: &Call, args: &[&str]) -> Option<String> {
    let first = args.first().copied();
    Some(match name {
        "convert" | "cvt" => convert(call, args)?,
        "val" => val(call, args)?,
        "frac" | "sfrac" | "fraction" => {
            let term = |text: &str| grouped(text.to_owned());
            match *args {
                [below] => format!("1/{}", term(below)),
                [above, below] => format!("{}/{}", term(above), term(below)),
                [whole, above, below] => format!("{whole} {}/{}", term(above), term(below)),
                _ => return None,
            }
        }
        "e" | "x10^" => format!("×10<sup>{}</sup>", first?),
        "10^" => format!("10<sup>{}</sup>", first?),
        "chem" => {
            let is_charge = |part: &str| part.ends_with(['+', '-', '−']);
            let part = |part: &&str| match is_charge(part) {
                true => format!("<sup>{part}</sup>"),
                false => (*part).to_owned(),
            };
            args.iter().map(part).collect()
        }
        "co2" | "h2o" => name.to_uppercase(),
        "us$" | "usd" => format!("US${}", first.unwrap_or_default()),
        "format price" | "formatprice" | "railgauge" | "track gauge" => first?.into(),
        "bartable" => format!("{}{}", first?, args.get(1).unwrap_or(&"")),
        "us patent" => format!("U.S. patent {}", first?),
        "coord"
            if call
                .named("display")
                .is_some_and(|at| at == "title" || at == "t") =>
        {
            super::marks::CUT.into()
        }
        "coord" => coordinates(args)?,
        _ => return None,
    })
}

fn is_number(text: &str) -> bool {
    let digits = text.trim_start_matches("&minus;");
    digits.contains(|c: char| c.is_ascii_digit())
        && digits
            .chars()
            .all(|c| c.is_numeric() || "+-−–.,/e".contains(c))
}

fn convert(call: &Call, args: &[&str]) -> Option<String> {
    // These show the converted figure alone, for which the one written cannot stand in.
    let display = call.named("disp").unwrap_or_default();
    if display.contains("number") || display.starts_with("unit") {
        return None;
    }
    let singular = [call.named("adj"), call.named("sing")].contains(&Some("on"));
    let mut out = String::new();
    let mut rest = args;
    while let [number, next, after @ ..] = rest {
        if !is_number(number) {
            return None;
        }
        out.push_str(&number.replace("&minus;", "−"));
        rest = after;
        if let Some(joint) = range_word(next) {
            out.push_str(joint);
            continue;
        }
        let name = unit(next, singular || out == "1");
        out.push(if singular && !name.starts_with('°') {
            '-'
        } else {
            ' '
        });
        out.push_str(&name);
        // `6|ft|4|in` goes on; in `6|ft|0` the number is a precision.
        match rest {
            [part, "in" | "ft" | "oz" | "lb" | "yd", ..] if is_number(part) => out.push(' '),
            _ if call.named("sp") == Some("us") => {
                return Some(out.replace("metre", "meter").replace("litre", "liter"));
            }
            _ => return Some(out),
        }
    }
    None
}

fn range_word(code: &str) -> Option<&'static str> {
    Some(match code {
        "-" | "–" | "&ndash;" => "–",
        "to" | "to(-)" | "to about" => " to ",
        "and" | "and(-)" | "&" => " and ",
        "or" => " or ",
        "by" | "x" | "×" | "xx" | "*" => " by ",
        "+/-" | "±" => " ± ",
        "," => ", ",
        _ => return None,
    })
}

fn unit(code: &str, singular: bool) -> String {
    let name = |code: &str, singular: bool| {
        let unit = UNITS
            .iter()
            .find(|unit| unit.0.split(' ').any(|c| c == code));
        unit.map(|unit| if singular { unit.1 } else { unit.2 })
    };
    let multiple = |code: &str| {
        MULTIPLES.iter().find_map(|(power, letter, word)| {
            // On a metric unit a letter is an SI prefix, and `Mm` is no million metres by name.
            let customary = code.strip_prefix(letter).filter(|base| base.len() > 3);
            let base = code.strip_prefix(power).or(customary)?;
            Some(format!("{word} {}", name(base, false)?))
        })
    };
    let counted = |code| {
        name(code, singular)
            .map(str::to_owned)
            .or_else(|| multiple(code))
    };
    let spelled = match code.split_once('/') {
        Some((above, below)) => (counted(above).zip(name(below, true)))
            .map(|(above, below)| format!("{above} per {below}")),
        None => counted(code),
    };
    spelled.unwrap_or_else(|| code.to_owned())
}

fn val(call: &Call, args: &[&str]) -> Option<String> {
    let mut out = call.named("p").unwrap_or_default().to_owned();
    out += &match *args {
        [value] => value.to_owned(),
        [value, digits] if digits.starts_with('(') => format!("{value}{digits}"),
        [value, error] => format!("{value}±{error}"),
        [from, word, to] if range_word(word).is_some() => {
            format!("{from}{}{to}", range_word(word)?)
        }
        [value, above, below] => {
            let (above, below) = (
                above.trim_start_matches('+'),
                below.trim_start_matches(['-', '−']),
            );
            format!("{value} (+{above}/−{below})")
        }
        _ => return None,
    };
    if let Some(power) = call.named("e") {
        out += &format!("×10<sup>{power}</sup>");
    }
    for (keys, joint) in [(["u", "ul"], " "), (["up", "upl"], "/"), (["s", "end"], "")] {
        if let Some(unit) = keys.iter().find_map(|key| call.named(key)) {
            out += &format!("{joint}{unit}");
        }
    }
    Some(out)
}

fn coordinates(args: &[&str]) -> Option<String> {
    let mut out = String::new();
    let mut signs = ["°", "′", "″"].iter();
    for &arg in args {
        match arg {
            "N" | "S" => {
                out += &format!("{arg} ");
                signs = ["°", "′", "″"].iter();
            }
            "E" | "W" => return Some(out + arg),
            _ if is_number(arg) => out += &format!("{arg}{}", signs.next()?),
            _ => break,
        }
    }
    let [latitude, longitude] = *args.first_chunk()?;
    (is_number(latitude) && is_number(longitude)).then(|| format!("{latitude}°, {longitude}°"))
}
