package browser

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/web"
)

var (
	//go:embed page.js
	pageScript string
	//go:embed timers.js
	timersScript string
)

// frame is a document in the tab, with those of its frames that are read.
type frame struct {
	session session
	id      cdp.FrameID
	// world is where page.js runs in it.
	world    runtime.ExecutionContextID
	children []*frame
}

// frames returns the main frame. Under it are the frames of its own site.
func (t *tab) frames(ctx context.Context) (*frame, error) {
	got, err := call(ctx, t.page, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	top := parseAddress(got.FrameTree.Frame.URL)
	var enter func(*page.FrameTree) (*frame, error)
	enter = func(tree *page.FrameTree) (*frame, error) {
		world, err := call(ctx, t.page, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: tree.Frame.ID, WorldName: "vigil"})
		if err != nil {
			return nil, err
		}
		f := &frame{session: t.page, id: tree.Frame.ID, world: world.ExecutionContextID}
		for _, branch := range tree.ChildFrames {
			// A frame with no server, such as about:srcdoc, was written by its parent.
			written := serverOf(branch.Frame.URL) == ""
			if branch.Frame.UnreachableURL != "" || !written && !sameSite(top, branch.Frame.SecurityOrigin) {
				continue
			}
			child, err := enter(branch)
			if err != nil {
				return nil, err
			}
			f.children = append(f.children, child)
		}
		return f, nil
	}
	return enter(got.FrameTree)
}

// all returns f and the frames under it.
func (f *frame) all() []*frame {
	all := []*frame{f}
	for _, child := range f.children {
		all = append(all, child.all()...)
	}
	return all
}

// element is an element of a frame. It can be used only while its document lasts.
type element struct {
	session session
	id      runtime.RemoteObjectID
}

// scope is a frame or an element: what an operation of page.js is run on.
type scope interface {
	bind(*runtime.CallFunctionOnParams) session
}

func (f *frame) bind(params *runtime.CallFunctionOnParams) session {
	params.ExecutionContextID = f.world
	return f.session
}

func (e element) bind(params *runtime.CallFunctionOnParams) session {
	params.ObjectID = e.id
	return e.session
}

// run runs an operation of page.js, and returns its value. Each argument is an element, or is sent as JSON.
func run[T any](ctx context.Context, in scope, operation string, args ...any) (value T, err error) {
	result, err := invoke(ctx, in, true, operation, args...)
	if err != nil || len(result.Value) == 0 {
		return value, err
	}
	return value, decode(result.Value, &value)
}

func invoke(ctx context.Context, in scope, byValue bool, operation string, args ...any) (*runtime.RemoteObject, error) {
	params := runtime.CallFunctionOnParams{FunctionDeclaration: pageScript, ReturnByValue: &byValue}
	for _, arg := range slices.Concat([]any{operation}, args) {
		if e, ok := arg.(element); ok {
			params.Arguments = append(params.Arguments, &runtime.CallArgument{ObjectID: e.id})
			continue
		}
		value, err := encode(arg)
		if err != nil {
			return nil, err
		}
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: value})
	}
	s := in.bind(&params)
	got, err := call(ctx, s, runtime.CallFunctionOn, params)
	if err != nil {
		return nil, err
	}
	if got.ExceptionDetails != nil {
		return nil, &refusal{Message: got.ExceptionDetails.Text}
	}
	return got.Result, nil
}

// isRefusal reports whether a command failed in the browser, as any does whose document has just gone.
func isRefusal(err error) bool {
	_, ok := errors.AsType[*refusal](err)
	return ok
}

// find returns the first visible and enabled match of a selector, in f or under it.
func (f *frame) find(ctx context.Context, selector string) (e element, found bool, err error) {
	for _, each := range f.all() {
		result, err := invoke(ctx, each, false, "find", selector)
		if err != nil {
			return element{}, false, err
		}
		if result.ObjectID != "" {
			return element{f.session, result.ObjectID}, true, nil
		}
	}
	return element{}, false, nil
}

// html returns the frame's document, with the contents of its frames in their places. host is for the error.
func (f *frame) html(ctx context.Context, host string, inFrame bool) (string, error) {
	tooLarge := fault.New(message.New("web.tooLarge", "host", host, "size", web.MaxBytes>>20), message.New("web.tooLargeCure"))
	var contents []string
	var owners []any
	size := 0
	for _, child := range f.children {
		content, err := child.html(ctx, host, true)
		if err != nil {
			return "", err
		}
		if size += len(content); size > web.MaxBytes {
			return "", tooLarge
		}
		owner, err := f.ownerOf(ctx, child)
		if err != nil {
			return "", err
		}
		contents, owners = append(contents, content), append(owners, owner)
	}
	html, err := run[*string](ctx, f, "html", append([]any{web.MaxBytes, inFrame, contents}, owners...)...)
	if err != nil {
		return "", err
	}
	if html == nil || len(*html) > web.MaxBytes {
		return "", tooLarge
	}
	return *html, nil
}

// ownerOf returns the element of f that holds a frame.
func (f *frame) ownerOf(ctx context.Context, child *frame) (element, error) {
	owner, err := call(ctx, f.session, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: child.id})
	if err != nil {
		return element{}, err
	}
	resolved, err := call(ctx, f.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: owner.BackendNodeID, ExecutionContextID: f.world})
	if err != nil {
		return element{}, err
	}
	return element{f.session, resolved.Object.ObjectID}, nil
}

// hasTimers reports whether the main frame has a short timer that has yet to fire.
func (t *tab) hasTimers(ctx context.Context) (bool, error) {
	got, err := call(ctx, t.page, runtime.Evaluate, runtime.EvaluateParams{Expression: `window[Symbol.for("vigil.timers")] > 0`})
	return err == nil && string(got.Result.Value) == "true", err
}
