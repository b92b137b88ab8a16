fn main() {
    println!("cargo::rerun-if-changed=grammar");
    lalrpop::Configuration::new().process_dir("grammar").expect("the grammar has no conflicts");
}
