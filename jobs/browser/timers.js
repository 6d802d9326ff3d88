// Runs before a page's own scripts, and counts its short timers, since one of them may bring the content.
(() => {
  const maxDelay = 3500;
  const pending = new Set();
  Object.defineProperty(window, Symbol.for("vigil.timers"), { get: () => pending.size });

  const { setTimeout: set, clearTimeout: clear } = window;
  window.setTimeout = new Proxy(set, {
    apply(target, self, args) {
      const id = Reflect.apply(target, self, args);
      if (!(args[1] > maxDelay)) {
        pending.add(id);
        set(() => pending.delete(id), args[1]);
      }
      return id;
    },
  });
  window.clearTimeout = new Proxy(clear, {
    apply(target, self, args) {
      pending.delete(args[0]);
      return Reflect.apply(target, self, args);
    },
  });
  // The print dialog cannot be dismissed from outside.
  window.print = () => {};
})();
