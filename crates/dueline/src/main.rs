fn main() -> std::process::ExitCode {
    dueline::cli::main()
}
