//! Telling whether a local server is given a folder. That folder is a limit: such a server may take an assistant's
//! roots in its place. What cannot be told from a folder counts as one.

use super::{Connection, Template};

/// Their first word that is no option is what they run.
const LAUNCHERS: &str =
    "node npx pnpx bun bunx deno tsx python python3 py uvx pipx java dotnet ruby php perl sh bash cmd pwsh powershell";
/// They take the name of an image, which has slashes too.
const CONTAINER_TOOLS: &str = "docker podman";
const SCRIPTS: &str = "js mjs cjs ts mts py pyz jar dll exe sh cmd bat ps1 rb php pl csproj whl tgz";

impl Connection {
    /// `is_folder` looks for a path on the disk, where there is one to look at.
    pub fn names_folder(&self, is_folder: impl Fn(&str) -> bool) -> bool {
        let Self::Local(local) = self else { return false };
        let command = local.command.masked();
        let mut reader = Reader::default();
        reader.note_program(&command);
        for argument in local.arguments.iter().map(Template::masked) {
            // After a shell's `-c`, one argument is a whole command line.
            let words =
                if reader.expects_command_line { argument.split_whitespace().collect() } else { vec![&*argument] };
            if words.into_iter().any(|word| reader.is_folder(word, &is_folder)) {
                return true;
            }
        }
        false
    }
}

/// What the words so far say about the next.
#[derive(Default)]
struct Reader {
    expects_program: bool,
    expects_command_line: bool,
    is_in_cmd: bool,
    is_in_container: bool,
    /// All of this server's arguments are folders, whatever they look like.
    is_file_system_server: bool,
}

impl Reader {
    fn note_program(&mut self, word: &str) {
        let file = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
        let program = file.split('.').next().unwrap_or_default();
        self.expects_program = is_among(program, LAUNCHERS);
        self.is_in_cmd = program == "cmd";
        self.is_in_container |= is_among(program, CONTAINER_TOOLS);
        self.is_file_system_server |= word.to_ascii_lowercase().contains("filesystem");
    }

    fn is_folder(&mut self, word: &str, is_on_disk: &impl Fn(&str) -> bool) -> bool {
        let is_option = word.starts_with('-') || (self.is_in_cmd && word.len() == 2 && word.starts_with('/'));
        if is_option && !word.contains('=') {
            self.expects_command_line =
                ["-c", "-lc", "/c", "-command"].iter().any(|flag| flag.eq_ignore_ascii_case(word));
            return false;
        }
        if self.expects_program && !is_option {
            self.note_program(word);
            return false;
        }
        if self.is_file_system_server && !is_option {
            return true;
        }
        let is_address = word.contains("://") && !word.contains("file://");
        // As in `--root=/srv` and `type=bind,src=/srv`.
        if !is_address
            && word.split(['=', ',']).any(|value| self.is_path(value) || (!value.is_empty() && is_on_disk(value)))
        {
            return true;
        }
        if !is_option {
            self.note_program(word);
        }
        false
    }

    fn is_path(&self, text: &str) -> bool {
        let has_drive = matches!(text.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        let is_anchored = has_drive || text.starts_with(['/', '\\', '~', '.']);
        let is_package = text.starts_with('@') || text.starts_with("npm:@") || self.is_in_container;
        let is_script =
            text.rsplit_once('.').is_some_and(|(_, extension)| is_among(&extension.to_ascii_lowercase(), SCRIPTS));
        !is_script && (is_anchored || (text.contains(['/', '\\']) && !is_package))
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
