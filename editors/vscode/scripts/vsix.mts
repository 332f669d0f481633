/** Bundles the extension and packs it with a server for this platform. */

import { createVSIX } from "@vscode/vsce";
import { build, type BuildOptions, type Metafile } from "esbuild";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { fileURLToPath } from "node:url";

export const EXTENSION = fileURLToPath(new URL("..", import.meta.url));
export const REPOSITORY = path.join(EXTENSION, "..", "..");

/** This machine, as VS Code names platforms. */
export function platform(): string {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const isMusl = process.platform === "linux" && !header.glibcVersionRuntime;
  return `${isMusl ? "alpine" : process.platform}-${process.arch === "arm" ? "armhf" : process.arch}`;
}

/** Works in a temporary directory, so that nothing stale is packed and the source stays clean. */
export async function pack(server: string, packagePath: string): Promise<void> {
  const cwd = fs.mkdtempSync(path.join(tmpdir(), "acc-vsix-"));
  const copy = (from: string, to: string): void =>
    fs.cpSync(from, path.join(cwd, to), { recursive: true, dereference: true });
  try {
    for (const name of ["package.json", "README.md", "media"])
      copy(path.join(EXTENSION, name), name);
    copy(path.join(REPOSITORY, "CHANGELOG.md"), "CHANGELOG.md");
    copy(path.join(REPOSITORY, "LICENSE"), "LICENSE.txt");
    copy(server, `server/acc-lsp${process.platform === "win32" ? ".exe" : ""}`);
    const bundle = async (options: BuildOptions): Promise<Metafile> => {
      const shared = {
        absWorkingDir: EXTENSION,
        outdir: path.join(cwd, "dist"),
        bundle: true,
        minify: true,
      };
      return (await build({ ...shared, ...options, metafile: true })).metafile;
    };
    const bundles = await Promise.all([
      bundle({
        entryPoints: ["src/extension.ts"],
        platform: "node",
        target: "node20",
        external: ["vscode"],
      }),
      bundle({ entryPoints: ["webview/graph.ts"], platform: "browser", target: "es2022" }),
    ]);
    fs.writeFileSync(path.join(cwd, "dist", "LICENSES.txt"), licences(bundles));
    fs.mkdirSync(path.dirname(packagePath), { recursive: true });
    const target = platform();
    await createVSIX({
      cwd,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
  } finally {
    fs.rmSync(cwd, { recursive: true, force: true });
  }
}

/** The licence of each library that went into the bundles. */
function licences(bundles: Metafile[]): string {
  const inputs = bundles.flatMap((bundle) => Object.keys(bundle.inputs));
  const libraries = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
  );
  const texts = [...libraries].sort().flatMap((library) => {
    const dir = path.join(EXTENSION, library);
    const files = fs.readdirSync(dir).filter((name) => /^licen[cs]e/i.test(name));
    return files.map(
      (name) => `# ${path.basename(library)}\n\n${fs.readFileSync(path.join(dir, name), "utf8")}`,
    );
  });
  return texts.join("\n\n");
}
