#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inlay::remote {

/// The words of `line` as a POSIX shell takes its quotes and backslashes. Nothing is expanded. Empty if a quote is
/// open.
std::vector<std::string> shell_words(std::string_view line);

/// Runs a program from $PATH without a shell, and returns what it prints. It gets no input, and its error output is
/// dropped. Throws if it fails, naming the program but none of its arguments or output, which may be secret.
std::string output_of_command(std::vector<std::string> words);

}  // namespace inlay::remote
