//! Certificates and proxies, set up as they are for Terraform.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, SystemTime};

use mock_server::{Certificate, Options, TOKEN, Var};

use crate::sandbox::{BINARY, Outcome, Sandbox, shop};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn serving(certificate: Certificate) -> Sandbox {
    Sandbox::with(
        Options {
            certificate: Some(certificate),
            ..Options::default()
        },
        shop([Var::new("region", "eu")]),
    )
}

/// As `openssl req -x509` makes it.
fn authority() -> Certificate {
    Certificate {
        is_authority: true,
        ..Certificate::default()
    }
}

#[test]
fn a_self_signed_certificate_works_once_it_is_named() {
    for certificate in [Certificate::default(), authority()] {
        let (sandbox, stranger) = (serving(certificate.clone()), serving(certificate));
        sandbox.run("list -w shop").exits(0).prints("region");

        sandbox
            .write("../ca.pem", stranger.server.certificate())
            .write("private.pem", sandbox.server.certificate());
        sandbox.server.take_log();
        sandbox.run("list -w shop").fails("--ca-cert");
        assert!(sandbox.server.take_log().is_empty());

        let named = sandbox
            .program(BINARY)
            .args(["list", "-w", "shop", "--ca-cert", "private.pem"])
            .output();
        Outcome::from(named.unwrap()).exits(0).prints("region");
    }
}

#[test]
fn its_name_and_dates_are_still_checked() {
    let now = SystemTime::now();
    for base in [Certificate::default(), authority()] {
        for certificate in [
            Certificate {
                names: vec!["other.test".into()],
                ..base.clone()
            },
            Certificate {
                validity: now - 9 * DAY..now - DAY,
                ..base.clone()
            },
            Certificate {
                validity: now + DAY..now + 9 * DAY,
                ..base
            },
        ] {
            let sandbox = serving(certificate);
            sandbox.run("list -w shop").fails("certificate");
            assert!(sandbox.server.take_log().is_empty());
        }
    }
}

/// Answers a client's opening words, and returns the host and port that they ask for.
type Handshake = fn(&mut TcpStream) -> String;

fn http_connect(client: &mut TcpStream) -> String {
    let lines = BufReader::new(&*client).lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
    head[0].split(' ').nth(1).unwrap().to_owned()
}

fn socks5(client: &mut TcpStream) -> String {
    let mut answers = client.try_clone().unwrap();
    let mut read = |count: u8| {
        let mut bytes = vec![0; count.into()];
        client.read_exact(&mut bytes).unwrap();
        bytes
    };
    let method_count = read(2)[1];
    read(method_count);
    answers.write_all(&[5, 0]).unwrap();
    let request = read(5);
    assert_eq!(request[3], 3, "the proxy is to look the name up");
    let (name, port) = (read(request[4]), read(2));
    answers.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
    format!(
        "{}:{}",
        String::from_utf8(name).unwrap(),
        u16::from_be_bytes([port[0], port[1]])
    )
}

/// A proxy that joins every client to `server`. Returns its address, and what it is asked for.
fn proxy(server: String, handshake: Handshake) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, asked)) = (listener.local_addr().unwrap().to_string(), channel());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            sender.send(handshake(&mut client)).unwrap();
            let upstream = TcpStream::connect(&server).unwrap();
            for (from, to) in [(&client, &upstream), (&upstream, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    (address, asked)
}

#[test]
fn https_proxy_may_be_http_or_socks() {
    for (scheme, handshake) in [
        ("http://", http_connect as Handshake),
        ("", http_connect),
        ("socks5://", socks5),
    ] {
        // Of the names for loopback, Go takes only this kind through a proxy.
        let mut sandbox = serving(Certificate {
            names: vec!["tfe.localhost".into()],
            ..authority()
        });
        let host = format!("tfe.{}", sandbox.server.host());
        let (address, asked) = proxy(sandbox.server.host(), handshake);
        sandbox.trust(&host, "", TOKEN);
        sandbox.set("HTTPS_PROXY", &format!("{scheme}{address}"));
        sandbox
            .run(&format!("list -w {host}/acme/shop"))
            .exits(0)
            .prints("region");
        assert_eq!(asked.try_recv().unwrap(), host);
    }
}

#[test]
fn a_proxy_that_is_down_is_named_and_localhost_never_uses_it() {
    let mut sandbox = serving(authority());
    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let host = format!("tfe.{}", sandbox.server.host());
    sandbox.trust(&host, "", TOKEN);
    sandbox
        .set("HTTPS_PROXY", &format!("http://{closed}"))
        .set("ALL_PROXY", &format!("http://{closed}"));
    sandbox.run("list -w shop").exits(0);
    sandbox
        .run(&format!("list -w {host}/acme/shop"))
        .fails("HTTPS_PROXY");
}
