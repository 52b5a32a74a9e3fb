fn main() -> std::process::ExitCode {
    tfvarsync::cli::main()
}
