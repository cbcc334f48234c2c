fn main() -> std::process::ExitCode {
    cdkx::cli::entry::main()
}
