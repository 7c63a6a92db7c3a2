import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";

/** What a command of the server answers. The extension of `name` gives the language. */
interface View {
  name: string;
  text: string;
}

const SCHEME = "winze";
const texts = new Map<string, string>();
const viewChanged = new vscode.EventEmitter<vscode.Uri>();
let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: viewChanged.event,
      provideTextDocumentContent: (uri) => texts.get(uri.path),
    }),
    vscode.commands.registerCommand("winze.showSql", () => show("winze.sql")),
    vscode.commands.registerCommand("winze.showPreview", () => show("winze.preview")),
    vscode.commands.registerCommand("winze.showLineage", () => show("winze.lineage")),
    vscode.commands.registerCommand("winze.showPlan", showPlan),
    vscode.workspace.onDidCloseTextDocument(async ({ uri }) => {
      if (uri.scheme === SCHEME) {
        texts.delete(uri.path);
        await execute("winze.closeView", uri.path);
      }
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("winze.executable")) {
        await deactivate();
        await start();
      }
    }),
  );
  await start();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.dispose();
  }
}

async function start(): Promise<void> {
  const command = vscode.workspace.getConfiguration("winze").get("executable", "winze");
  const documentSelector = ["yaml", "lineage"].map((language) => ({ scheme: "file", language }));
  client = new LanguageClient("winze", "winze", { command, args: ["lsp"] }, { documentSelector });
  client.onNotification("winze/viewChanged", update);
  await client.start().catch(() => {
    void vscode.window.showErrorMessage(
      `Could not run "${command} lsp". Install winze, or set winze.executable.`,
    );
  });
}

async function execute(command: string, ...args: unknown[]): Promise<View> {
  return client?.sendRequest(ExecuteCommandRequest.type, { command, arguments: args });
}

function update(view: View): vscode.Uri {
  const uri = vscode.Uri.from({ scheme: SCHEME, path: view.name });
  texts.set(uri.path, view.text);
  viewChanged.fire(uri);
  return uri;
}

async function show(command: string, ...args: unknown[]): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !client) {
    return;
  }
  const { document, selection } = editor;
  const at = client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active);
  try {
    const uri = update(await execute(command, at, ...args));
    const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    await vscode.window.showTextDocument(uri, beside);
  } catch (error) {
    void vscode.window.showWarningMessage((error as Error).message);
  }
}

function showPlan(): Promise<void> {
  const file = vscode.window.activeTextEditor?.document;
  return show("winze.plan", vscode.workspace.getConfiguration("winze", file).get("mainBranch"));
}
