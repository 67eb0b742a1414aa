//! Finds declarations in a shader's code. An extra name does no harm, so comments are searched too.

/// The names of the instance uniforms.
pub(crate) fn instance_uniforms(code: &str) -> Vec<String> {
    let words = code.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let is_precision = |word: &str| ["lowp", "mediump", "highp"].contains(&word);
    let words = Vec::from_iter(words.filter(|word| !word.is_empty() && !is_precision(word)));
    let declarations = words.windows(4).filter(|words| words[..2] == ["instance", "uniform"]);
    declarations.map(|words| words[3].to_owned()).collect()
}

/// The paths of the files that are included.
pub(crate) fn includes(code: &str) -> impl Iterator<Item = &str> {
    code.split("#include").skip(1).filter_map(|rest| rest.split('"').nth(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_are_found_with_hints_and_precisions() {
        let code = "#include \"res://wind.gdshaderinc\"\nuniform float all;\ninstance uniform highp vec4 tint: source_color;
            instance\tuniform float sway_2=1.0;";
        assert_eq!(instance_uniforms(code), ["tint", "sway_2"]);
        assert!(includes(code).eq(["res://wind.gdshaderinc"]));
    }
}
