// Runs in a world of its own, where a page's scripts can neither see it nor change what it calls.
// The first argument names one of the operations at the end. For those on an element, `this` is the element.
function (operation, ...args) {
  // A form's fields hide its properties, as in <input name="attributes">, so these are read from the prototypes.
  const getter = (type, name) => Function.call.bind(Object.getOwnPropertyDescriptor(type.prototype, name).get);
  const childNodes = getter(Node, "childNodes");
  const localName = getter(Element, "localName");
  const attributes = getter(Element, "attributes");
  const shadowRoot = getter(Element, "shadowRoot");

  // children returns an element's children as they are shown: through shadow roots and slots.
  function children(element) {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length ? assigned : childNodes(shadowRoot(element) ?? element);
  }

  // walk visits the document's elements and texts in order. It goes into an element if enter returns true.
  function walk({ enter = () => true, leave = () => {}, text = () => {} }) {
    const visit = (node) => {
      if (node instanceof Text) {
        text(node);
      } else if (node instanceof Element && enter(node)) {
        for (const child of children(node)) visit(child);
        leave(node);
      }
    };
    if (document.documentElement) visit(document.documentElement);
  }

  function isContent(element) {
    const name = localName(element);
    return name === "script" ? /json/i.test(element.type) : !["style", "noscript", "template"].includes(name);
  }

  // The document and its open shadow roots, which a selector does not cross.
  let scopes;
  function matches(selector) {
    if (!scopes) {
      scopes = [document];
      for (const scope of scopes) {
        for (const element of scope.querySelectorAll("*")) {
          if (shadowRoot(element)) scopes.push(shadowRoot(element));
        }
      }
    }
    return selector ? scopes.flatMap((scope) => [...scope.querySelectorAll(selector)]) : [];
  }

  function isVisible(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && getComputedStyle(element).visibility === "visible";
  }
  const visible = (selector) => matches(selector).filter(isVisible);

  const escapeText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const emptyElements = new Set("area base br col embed hr img input link meta source track wbr".split(" "));

  function startTag(element, inFrame) {
    let tag = "<" + localName(element);
    for (let { name, value } of attributes(element)) {
      if (name === "srcdoc" || (name === "value" && element.type === "password")) continue;
      // In its parent's document, a frame's address would be resolved against the wrong base.
      if (inFrame && (name === "href" || name === "src") && typeof element[name] === "string") value = element[name];
      tag += ` ${name}="${escapeText(value).replaceAll('"', "&quot;")}"`;
    }
    return tag + ">";
  }

  const operations = {
    isSelector(selector) {
      try {
        document.querySelector(selector);
        return true;
      } catch {
        return false;
      }
    },

    probe(waitFor, firstStep) {
      let digest = 0;
      walk({
        enter: isContent,
        text({ data }) {
          for (let i = 0; i < data.length; i++) digest = (Math.imul(digest, 31) + data.charCodeAt(i)) | 0;
        },
      });
      const first = visible(firstStep);
      return {
        url: location.href,
        parsed: document.readyState !== "loading",
        loaded: document.readyState === "complete",
        digest,
        found: matches(waitFor).length > 0,
        firstStep: first.length > 0,
        asksWho: first.some((element) => element.matches("[autocomplete~=username]")),
        asksPassword: visible("input[type=password]:not([autocomplete~=new-password])").length > 0,
      };
    },

    // html returns null if there are more than max characters. The last arguments are frames' elements, whose contents are given.
    html(max, inFrame, contents, ...frames) {
      const parts = [];
      let length = 0;
      const write = (part) => (length += part.length) <= max && parts.push(part);
      const isOutline = (element) => localName(element) === "frameset" || (inFrame && ["html", "body"].includes(localName(element)));
      walk({
        enter(element) {
          if (length > max || !isContent(element) || (inFrame && localName(element) === "head")) return false;
          if (frames.includes(element)) {
            const id = element.id && ` id="${escapeText(element.id).replaceAll('"', "&quot;")}"`;
            write(`<div${id}>${contents[frames.indexOf(element)]}</div>`);
            return false;
          }
          if (!isOutline(element)) write(startTag(element, inFrame));
          return !emptyElements.has(localName(element));
        },
        leave: (element) => isOutline(element) || write(`</${localName(element)}>`),
        text: (node) => write(node.parentNode instanceof HTMLScriptElement ? node.data.replaceAll("</", "<\\/") : escapeText(node.data)),
      });
      return length > max ? null : parts.join("");
    },

    find(selector) {
      return visible(selector).find((element) => !element.disabled) ?? null;
    },

    describe: () => ({ origin: window.origin, password: this.type === "password" }),

    // fill types into this very element. Keys sent from outside would go to whichever frame had the focus by then.
    fill: (value) => {
      this.focus();
      if (this instanceof HTMLSelectElement) {
        const option = [...this.options].find((o) => o.value === value || o.label === value);
        if (!option) return false;
        option.selected = true;
        this.dispatchEvent(new Event("input", { bubbles: true }));
      } else {
        if (this.getRootNode().activeElement !== this) return false;
        document.execCommand("selectAll");
        if (!document.execCommand("insertText", false, value)) return false;
        this.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true, composed: true }));
      }
      this.dispatchEvent(new Event("change", { bubbles: true }));
      return true;
    },

    // click reaches an element even under a consent banner, which a click at its place would not.
    click: () => {
      this.focus();
      for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        this.dispatchEvent(new PointerEvent(type, { bubbles: true, cancelable: true, composed: true, view: window }));
      }
      return true;
    },
  };
  return operations[operation](...args);
}
