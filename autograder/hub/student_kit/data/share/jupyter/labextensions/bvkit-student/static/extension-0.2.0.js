// JupyterLab's Check and Hand in. Browsers keep this file for a year, so its name carries the version.
"use strict";
(() => {
  const STYLE = `
    .bvkit { width: min(34em, 80vw); line-height: 1.5; white-space: normal; }
    .bvkit h2 { margin: 0 0 .5em; font-size: 1.3em; }
    .bvkit p { margin: 0 0 .6em; }
    .bvkit progress { width: 100%; }
    .bvkit a, .bvkit button { color: var(--jp-content-link-color); text-decoration: underline; }
    .bvkit button { padding: 0; border: 0; background: none; font: inherit; font-weight: 600; cursor: pointer; }
    .bvkit button + span { display: block; white-space: pre-wrap; }
    .jp-Toolbar [data-command="bvkit:hand-in"] { background: var(--jp-brand-color1); border-radius: 3px; }
    .jp-Toolbar [data-command="bvkit:hand-in"] .jp-ToolbarButtonComponent-label {
      color: var(--jp-ui-inverse-font-color1);
    }`;

  // Text is only ever added as text.
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }
  const paragraph = (...children) => element("p", {}, ...children);

  function plugin(apputils, { PageConfig }, { INotebookTracker }, { ServerConnection }, { Widget }) {
    const { Dialog, showErrorMessage } = apputils;
    const server = ServerConnection.makeSettings();
    const hasSite = () => Boolean(PageConfig.getOption("bvkitHasSite"));

    async function post(action, panel, signal) {
      const request = { method: "POST", body: JSON.stringify({ path: panel.context.path }), signal };
      const answer = await ServerConnection.makeRequest(`${server.baseUrl}bvkit/${action}`, request, server);
      if (!answer.ok) {
        const said = await answer.json().catch(() => ({}));
        throw new Error(said.message ?? `Your server answered ${answer.status}. Reload this page.`);
      }
      return answer;
    }

    // Before the dialog opens, since saving may have a question of its own to ask.
    async function saveAll(app, panel) {
      const edited = [...app.shell.widgets("main")].map((tab) => tab.context).filter((it) => it?.model.dirty);
      for (const context of new Set([panel.context, ...edited])) {
        await context.save().catch(() => {
          throw new Error(`${context.path} could not be saved.`);
        });
      }
    }

    // Saves, then lets `work` fill a dialog. Closing the dialog fires the signal.
    // It returns the words of a failure that came too late to be seen.
    async function act(app, panel, waiting, failed, work) {
      const unsaved = await saveAll(app, panel).catch((error) => error);
      const body = element("div", { className: "bvkit", role: "status" });
      const show = (heading, ...children) => body.replaceChildren(element("h2", {}, heading), ...children);
      const buttons = [Dialog.okButton({ label: "Close" })];
      const dialog = new Dialog({ title: panel.title.label, body: new Widget({ node: body }), buttons });
      const closing = new AbortController();
      dialog.launch().finally(() => closing.abort());
      show(waiting, element("progress"));
      try {
        if (unsaved) throw unsaved;
        await work(show, closing.signal, () => dialog.resolve());
      } catch (error) {
        show(failed, paragraph(error.message));
        return closing.signal.aborted ? `${failed}. ${error.message}` : undefined;
      }
    }

    async function handIn(app, panel) {
      const unseen = await act(app, panel, "Handing in…", "Not handed in", async (show) => {
        const receipt = await (await post("hand-in", panel)).json();
        const link = element("a", { href: receipt.page, target: "_blank" }, "Your receipts and feedback");
        show(`Handed in: ${receipt.assignment}`, ...receipt.lines.map((line) => paragraph(line)), link);
      });
      if (unseen) await showErrorMessage(panel.title.label, unseen);
    }

    const check = (app, panel) =>
      act(app, panel, "Checking…", "Not checked", async (show, signal, close) => {
        for await (const news of lines(await post("check", panel, signal))) {
          if (!news.problems) {
            const bar = element("progress", { max: news.total, value: news.done });
            show("Checking…", paragraph("Running your notebook afresh. Close this to stop."), bar);
            continue;
          }
          const listed = news.problems.map(({ cell, title, message }) => {
            const onclick = () => {
              close();
              panel.content.activeCellIndex = cell ?? 0;
              panel.content.scrollToItem(cell ?? 0, "center");
            };
            return paragraph(element("button", { onclick }, title), element("span", {}, message));
          });
          const note = paragraph("This hands nothing in. Grading uses other inputs, so it promises no marks.");
          return show(listed.length ? `Left to do: ${listed.length}` : "Nothing left to do", ...listed, note);
        }
        throw new Error("The check stopped early. Try again.");
      });

    return {
      id: "bvkit-student:plugin",
      description: "Checks a notebook and hands it in.",
      autoStart: true,
      requires: [INotebookTracker],
      activate(app, notebooks) {
        document.head.append(element("style", {}, STYLE));
        const isEnabled = () => Boolean(notebooks.currentWidget);
        app.commands.addCommand("bvkit:check", {
          label: "Check",
          caption: "Run the notebook afresh, and list what is left to do",
          isEnabled,
          execute: () => check(app, notebooks.currentWidget),
        });
        app.commands.addCommand("bvkit:hand-in", {
          label: "Hand in",
          caption: "Save, and hand in what is on the screen",
          isEnabled,
          isVisible: hasSite,
          execute: () => handIn(app, notebooks.currentWidget),
        });
        app.commands.addCommand("bvkit:site", {
          label: "Assignments and Feedback",
          isVisible: hasSite,
          execute: () => void window.open(`${server.baseUrl}bvkit/site`),
        });
        notebooks.currentChanged.connect(() => {
          for (const id of ["bvkit:check", "bvkit:hand-in"]) app.commands.notifyCommandChanged(id);
        });
      },
    };
  }

  async function* lines(answer) {
    const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let part, rest = ""; !(part = await reader.read()).done; ) {
      const whole = (rest + part.value).split("\n");
      rest = whole.pop();
      yield* whole.map((line) => JSON.parse(line));
    }
  }

  // JupyterLab loads an extension as a container of Module Federation: `init` is given the packages that
  // the page shares, and `get` gives the module.
  const NEEDED = ["apputils", "coreutils", "notebook", "services"].map((name) => `@jupyterlab/${name}`);
  let shared;
  (window._JUPYTERLAB ??= {})["bvkit-student"] = {
    init(packages) {
      shared = packages;
    },
    async get() {
      const load = async (name) => (await Object.values(shared[name])[0].get())();
      const made = plugin(...(await Promise.all([...NEEDED, "@lumino/widgets"].map(load))));
      return () => ({ __esModule: true, default: [made] });
    },
  };
})();
