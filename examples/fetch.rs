use tfvarsync::{Address, Environment, Options, Session};

#[tokio::main(flavor = "current_thread")]
async fn main() -> tfvarsync::Result<()> {
    let session = Session::open(Environment::current(), Options::default())?;
    let address: Address = "acme/shop-prod".parse()?;
    let workspace = session.fetch(Some(&address)).await?;
    for (key, value) in workspace.values(None)? {
        println!("{key} = {value}");
    }
    Ok(())
}
