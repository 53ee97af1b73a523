//! Telling whether a local server is given a folder. That folder is a limit: such a server may take an assistant's
//! roots in its place. What cannot be told from a folder counts as one.

use super::{Connection, Template};

/// Their first word that is no option is what they run.
const LAUNCHERS: &str =
    "node npx pnpx bun bunx deno tsx python python3 py uvx pipx java dotnet ruby php perl sh bash cmd pwsh powershell";
/// They take the name of an image, which has slashes too.
const CONTAINER_TOOLS: &str = "docker podman";
const SCRIPTS: &str = "js mjs cjs ts mts py pyz jar dll exe sh cmd bat ps1 rb php pl csproj whl tgz";
/// As in `Europe/Istanbul`.
const TIME_ZONE_AREAS: &str = "Africa America Antarctica Arctic Asia Atlantic Australia Etc Europe Indian Pacific";

impl Connection {
    /// The folders among the arguments, as they are written. `is_on_disk` looks for a folder on the disk, where there is one to look at.
    pub fn folders(&self, is_on_disk: impl Fn(&str) -> bool) -> Vec<String> {
        let Self::Local(local) = self else { return Vec::new() };
        let mut scanner = ArgumentScanner::default();
        scanner.note_program(&local.command.masked());
        for argument in local.arguments.iter().map(Template::masked) {
            // For a shell, one argument may be a whole command line.
            let words = if scanner.expects_program { argument.split_whitespace().collect() } else { vec![&*argument] };
            for word in words {
                scanner.read(word, &is_on_disk);
            }
        }
        scanner.folders
    }

    pub fn names_folder(&self, is_on_disk: impl Fn(&str) -> bool) -> bool {
        !self.folders(is_on_disk).is_empty()
    }
}

/// What the words so far say about the next.
#[derive(Default)]
struct ArgumentScanner {
    folders: Vec<String>,
    expects_program: bool,
    is_in_cmd: bool,
    is_in_container: bool,
    /// All of this server's arguments are folders, whatever they look like.
    is_file_system_server: bool,
}

impl ArgumentScanner {
    fn note_program(&mut self, word: &str) {
        let file = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
        let program = file.split('.').next().unwrap_or_default();
        self.expects_program = is_among(program, LAUNCHERS);
        self.is_in_cmd = program == "cmd";
        self.is_in_container |= is_among(program, CONTAINER_TOOLS);
        self.is_file_system_server |= word.to_ascii_lowercase().contains("filesystem");
    }

    fn read(&mut self, word: &str, is_on_disk: &impl Fn(&str) -> bool) {
        if self.is_in_cmd && word.len() == 2 && word.starts_with('/') {
            return;
        }
        if word.starts_with('-') {
            // As in `--root=/srv`, `--root:/srv` and `-d/srv`.
            let value = word.trim_start_matches(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
            self.read_value(value.strip_prefix([':', '=']).unwrap_or(value), is_on_disk);
        } else if self.expects_program {
            self.note_program(word);
        } else if self.is_file_system_server {
            self.folders.push(word.to_owned());
        } else if !self.read_value(word, is_on_disk) {
            self.note_program(word);
        }
    }

    /// Says whether it has a folder. It may be a list, JSON, or pairs as in `type=bind,src=/srv`.
    fn read_value(&mut self, value: &str, is_on_disk: &impl Fn(&str) -> bool) -> bool {
        let known = self.folders.len();
        for item in value.split([',', '"']).filter(|item| !item.contains("://") || item.contains("file://")) {
            for part in item.split('=').filter(|part| !part.is_empty()) {
                if self.is_path(part) || is_on_disk(part) {
                    self.folders.push(part.to_owned());
                }
            }
        }
        self.folders.len() > known
    }

    fn is_path(&self, text: &str) -> bool {
        let has_drive = matches!(text.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        let is_anchored = has_drive || text.starts_with(['/', '\\', '~', '.', '%']) || text.contains(":/");
        let is_package = text.contains('@') || text.starts_with("github:") || self.is_in_container;
        let is_time_zone = text.split_once('/').is_some_and(|(area, _)| is_among(area, TIME_ZONE_AREAS));
        let is_script =
            text.rsplit_once('.').is_some_and(|(_, extension)| is_among(&extension.to_ascii_lowercase(), SCRIPTS));
        !is_script && (is_anchored || (text.contains(['/', '\\']) && !is_package && !is_time_zone))
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use crate::card::{Draft, Transport};

    fn names_folder(line: &str) -> bool {
        let (command, arguments) = line.split_once(' ').unwrap();
        let draft = Draft {
            transport: Transport::Stdio,
            command: command.into(),
            arguments: arguments.into(),
            ..Draft::default()
        };
        draft.connection().unwrap().names_folder(|path| ["belgeler", "/srv/Next.js"].contains(&path))
    }

    #[test]
    fn a_folder_is_found_however_it_is_written() {
        for line in [
            r"npx -y @modelcontextprotocol/server-filesystem C:\Paylasim",
            "npx -y @modelcontextprotocol/server-filesystem Paylasim",
            "mcp-server-filesystem raporlar.py",
            r"cmd /c npx -y files \\sunucu\ortak",
            "npx -y @acme/files .",
            "node /opt/files/index.js /srv/firma.com",
            "uvx files --root=../ortak",
            "uvx files --root ~",
            "files D:",
            "files ortak/muhasebe",
            "files belgeler",
            "files /srv/Next.js",
            "files file:///srv/ortak",
            "docker run --mount type=bind,src=/srv,dst=/data mcp/files",
            "sh -c 'files /srv/ortak'",
            "bash -ec 'mcp-server-filesystem /srv/ortak'",
            r"cmd /k 'npx files C:\ortak'",
            "npx --call 'mcp-server-filesystem ortak'",
            "files -d/srv/ortak",
            "files --root:/srv/ortak",
            "files --roots=https://a.example,/srv/a",
            r#"files --config '{"url":"https://a.example","root":"/srv/a"}'"#,
            "npx -y @acme/files %USERPROFILE%",
            "docker run -i -v data:/projects mcp/files",
        ] {
            assert!(names_folder(line), "{line}");
        }
    }

    #[test]
    fn a_script_a_package_and_an_address_are_no_folders() {
        for line in [
            "npx -y @modelcontextprotocol/server-everything stdio",
            "npx -y @modelcontextprotocol/server-filesystem",
            "cmd /c npx -y @upstash/context7-mcp@latest",
            r"C:\node\node.exe C:\erp\dist\index.js --read-only",
            "python3.11 /opt/erp/server --port 80",
            "npx tsx src/index.ts",
            "uv run ./server.py",
            r"node 'C:\Program Files\erp\index.js'",
            "uvx mcp-server-time --local-timezone=Europe/Istanbul",
            "deno run -A jsr:@acme/erp",
            "pnpm dlx github:acme/erp",
            "go run example.com/acme/erp@latest",
            "erp --url=https://erp.example.com/?next=a/b",
            r"cmd /c C:\erp\sunucu",
            "java -jar /opt/erp.jar",
            "npx -y mcp-remote https://erp.example.com/mcp",
            "uvx --from git+https://example.com/erp.git erp",
            "docker run -i --rm -e TOKEN ghcr.io/github/github-mcp-server",
        ] {
            assert!(!names_folder(line), "{line}");
        }
    }
}
