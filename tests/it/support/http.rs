//! Just enough HTTP/1.1 for a proxy that must also be able to misbehave.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

/// A request or a response.
#[derive(Clone, Debug)]
pub struct Message {
    pub start_line: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Message {
    pub fn header(&self, name: &str) -> &str {
        let found = self.headers.iter().find(|(key, _)| key == name);
        found.map_or("", |(_, value)| value)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn set_body(&mut self, body: impl Into<Vec<u8>>) {
        self.body = body.into();
        self.remove_headers(&["content-length", "transfer-encoding"]);
        let length = self.body.len().to_string();
        self.headers.push(("content-length".into(), length));
    }

    fn remove_headers(&mut self, names: &[&str]) {
        self.headers.retain(|(key, _)| !names.contains(&&**key));
    }

    pub fn read_request(client: &mut BufReader<TcpStream>) -> io::Result<Self> {
        let mut request = Self::read_head(client)?;
        if request.header("expect") == "100-continue" {
            let go_on = b"HTTP/1.1 100 Continue\r\n\r\n";
            client.get_mut().write_all(go_on)?;
            request.remove_headers(&["expect"]);
        }
        request.read_body(client)?;
        Ok(request)
    }

    /// Sends this request on a connection of its own, and returns the response.
    pub fn send(&self, address: &str) -> io::Result<Self> {
        let mut server = BufReader::new(TcpStream::connect(address)?);
        self.write(server.get_mut())?;
        let mut response = Self::read_head(&mut server)?;
        if !self.start_line.starts_with("HEAD ") {
            response.read_body(&mut server)?;
        }
        Ok(response)
    }

    pub fn write(&self, peer: &mut TcpStream) -> io::Result<()> {
        let mut bytes = Vec::new();
        write!(bytes, "{}\r\n", self.start_line)?;
        for (name, value) in &self.headers {
            write!(bytes, "{name}: {value}\r\n")?;
        }
        bytes.extend(b"\r\n");
        bytes.extend(&self.body);
        peer.write_all(&bytes)
    }

    fn read_head(peer: &mut impl BufRead) -> io::Result<Self> {
        let start_line = read_line(peer)?;
        let mut headers = Vec::new();
        while let Some((name, value)) = read_line(peer)?.split_once(':') {
            headers.push((name.to_lowercase(), value.trim().to_owned()));
        }
        Ok(Self { start_line, headers, body: Vec::new() })
    }

    fn read_body(&mut self, peer: &mut impl BufRead) -> io::Result<()> {
        let mut body = Vec::new();
        if self.header("transfer-encoding") == "chunked" {
            while let size @ 1.. =
                u64::from_str_radix(&read_line(peer)?, 16).map_err(io::Error::other)?
            {
                peer.take(size).read_to_end(&mut body)?;
                read_line(peer)?;
            }
            while !read_line(peer)?.is_empty() {}
        } else {
            body.resize(self.header("content-length").parse().unwrap_or(0), 0);
            peer.read_exact(&mut body)?;
        }
        self.set_body(body);
        Ok(())
    }
}

fn read_line(peer: &mut impl BufRead) -> io::Result<String> {
    let line = peer.lines().next();
    line.unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}

/// Decodes one name or value of a form.
pub fn form_decode(encoded: &str) -> String {
    let spaced = encoded.replace('+', " ");
    let mut pieces = spaced.split('%');
    let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        bytes.extend(hex::decode(&piece[..2]).unwrap());
        bytes.extend(&piece.as_bytes()[2..]);
    }
    String::from_utf8(bytes).unwrap()
}

/// The text between the first `open` and the next `close`.
pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}
