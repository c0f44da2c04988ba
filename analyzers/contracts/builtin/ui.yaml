# User interfaces.
path: github.com/charmbracelet/bubbletea
trusted: true
loops:
  - name: bubbletea
    profile: ui
    remedy: do it in a tea.Cmd that you return
    callbacks: [Model.Init, Model.Update, WithFilter#0, ExecCallback, View.OnMouse, View.OnMouse#result]
    deadlocks: [Program.Send, Program.Quit, Program.Println, Program.Printf, Program.Wait]
  - name: bubbletea
    profile: frame
    remedy: do it in a tea.Cmd returned from Update, and let View show the stored result
    callbacks: [Model.View]
# The command that these return waits when it is called.
streams:
  sleep: [Tick#result, Every#result]
slow:
  file: [LogToFile, LogToFileWith]
  wait: [Program.Run]
---
path: github.com/rivo/tview
trusted: true
loops:
  - name: tview
    profile: ui
    remedy: do slow work in a goroutine that ends with QueueUpdateDraw; in a handler, change the widgets directly
    callbacks: ["*.Set*Func#*", "*.Set*Capture#0", Application.QueueUpdate#0, Application.QueueUpdateDraw#0, "Box.Wrap*Handler#0",
      List.AddItem#3, List.InsertItem#4, DropDown.AddOption#1, DropDown.SetOptions#1, "TextArea.SetClipboard#*", TableCell.Clicked,
      "Form.Add*#*", Primitive.Focus, Primitive.Blur, Primitive.InputHandler#result, Primitive.MouseHandler#result,
      Primitive.PasteHandler#result, TableContent.SetCell, TableContent.RemoveRow, TableContent.RemoveColumn,
      TableContent.InsertRow, TableContent.InsertColumn, TableContent.Clear]
    # A TextView's changed function gets a goroutine of its own.
    except: [TextView.SetChangedFunc, "*.Set*DrawFunc"]
    deadlocks: [Application.QueueUpdate, Application.QueueUpdateDraw, Application.Draw]
    since: queuedUpdate
  # Draw and blur callbacks run under the application's lock.
  - name: tview
    profile: frame
    callbacks: ["*.Set*DrawFunc#0", Primitive.Draw]
    hangs: &locked [Application.GetFocus, Application.SetFocus, Application.Stop, Application.ForceDraw, Application.SetRoot,
      Application.Suspend, Application.ResizeToFullScreen]
  - name: tview
    profile: deadlocks
    callbacks: ["*.SetBlurFunc#0", Primitive.Blur]
    hangs: *locked
  - name: tview
    profile: frame
    callbacks: [TableContent.GetCell, TableContent.GetRowCount, TableContent.GetColumnCount]
calls: [TreeNode.Walk#0]
wraps: [ANSIWriter#0, "Box.Wrap*Handler#0"]
slow:
  wait: [Application.Run]
---
path: github.com/gdamore/tcell/v2/...
trusted: true
---
path: github.com/gdamore/tcell/v2
slow:
  input: [Screen.PollEvent, Screen.ChannelEvents]
  wait: [Screen.PostEventWait]
---
path: github.com/awesome-gocui/gocui
trusted: true
loops:
  - name: gocui
    profile: ui
    remedy: do the work in a goroutine that ends with Gui.Update
    callbacks: ["Gui.SetKeybinding#*", Editor.Edit, EditorFunc, Gui.Update#0, Gui.UpdateAsync#0]
    # Despite its name, it sends straight to the loop's 20-slot queue.
    hangs: [Gui.UpdateAsync]
  - name: gocui
    profile: frame
    callbacks: [Manager.Layout, ManagerFunc, Gui.SetManagerFunc#0]
    hangs: [Gui.UpdateAsync]
slow:
  wait: [Gui.MainLoop]
---
path: fyne.io/fyne/v2/...
trusted: true
loops:
  - name: fyne
    profile: ui
    remedy: do the work in a goroutine that ends with fyne.Do
---
path: fyne.io/fyne/v2
loops:
  - name: fyne
    callbacks: [Do#0, DoAndWait#0, MenuItem.Action, NewMenuItem#1, NewMenuItemWithIcon#2, Canvas.SetOnTypedKey#0,
      Canvas.SetOnTypedRune#0, Canvas.AddShortcut#1, Window.SetOnClosed#0, Window.SetCloseIntercept#0, Window.SetOnDropped#0,
      Lifecycle.SetOnStarted#0, Tappable.Tapped, SecondaryTappable.TappedSecondary, DoubleTappable.DoubleTapped,
      Draggable.Dragged, Draggable.DragEnd, Scrollable.Scrolled, Focusable.FocusGained, Focusable.FocusLost,
      Focusable.TypedRune, Focusable.TypedKey, Shortcutable.TypedShortcut, Widget.CreateRenderer, WidgetRenderer.Destroy]
    deadlocks: [DoAndWait]
  - name: fyne
    profile: frame
    callbacks: [Animation.Tick, NewAnimation#1, WidgetRenderer.Layout, WidgetRenderer.MinSize, WidgetRenderer.Objects,
      WidgetRenderer.Refresh, Layout.Layout, Layout.MinSize]
streams:
  file: [URIReadCloser, URIWriteCloser]
slow:
  network: [LoadResourceFromURLString]
  file: [LoadResourceFromPath]
---
path: fyne.io/fyne/v2/widget
loops:
  - name: fyne
    callbacks: ["*.*", "New*#*", "Show*#*", "*.SetOn*#*"]
---
path: fyne.io/fyne/v2/container
loops:
  - name: fyne
    callbacks: ["*.*", "New*#*"]
---
path: fyne.io/fyne/v2/dialog
loops:
  - name: fyne
    callbacks: ["New*#*", "Show*#*", "*.SetOn*#*"]
---
path: fyne.io/fyne/v2/data/binding
loops:
  - name: fyne
    callbacks: [DataListener.DataChanged, NewDataListener#0]
---
path: github.com/hajimehoshi/ebiten/v2/...
trusted: true
---
path: github.com/hajimehoshi/ebiten/v2
loops:
  # Update runs every tick too, but it is where the documentation says to load things once.
  - name: ebiten
    profile: ui
    remedy: do the work in a goroutine, and poll for its result in Update with a select that has a default
    callbacks: [Game.Update]
  - name: ebiten
    profile: frame
    callbacks: [Game.Draw, Game.Layout, LayoutFer.LayoutF, FinalScreenDrawer.DrawFinalScreen]
---
path: github.com/hajimehoshi/ebiten/v2/ebitenutil
slow:
  file: [NewImageFromFile]
  network: [NewImageFromURL]
reads: [NewImageFromReader#0]
