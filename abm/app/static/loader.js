// anywidget loads one script, and the page is many modules. Their texts arrive in the widget's
// `modules`, and this gives each an address, so that they can import each other with no build step.

function link(name, texts, addresses) {
  if (!addresses.has(name)) {
    const text = texts[name].replace(/from "(\.[^"]+)"/g, (_, relative) => {
      const imported = new URL(relative, `file:///${name}`).pathname.slice(1);
      return `from "${link(imported, texts, addresses)}"`;
    });
    const named = `${text}\n//# sourceURL=abm/${name}`;
    addresses.set(name, URL.createObjectURL(new Blob([named], { type: "text/javascript" })));
  }
  return addresses.get(name);
}

async function render({ model, el }) {
  const addresses = new Map();
  const { mount } = await import(link("main.js", model.get("modules"), addresses));
  addresses.forEach((address) => URL.revokeObjectURL(address));
  return mount(model, el);
}

export default { render };
