/* tiny-xlib, under the window's toolkit, has a constructor that loads six X11 libraries before main, in every command and
   every guard. Its static also loads them on first use, so the constructor is moved to where nothing runs it.
   Link-time optimisation merges all Rust objects, so the pattern cannot name the crate; the assertion does its work. */
SECTIONS {
  .unused_constructors : { KEEP(*.rcgu.o(.init_array)) }
} INSERT AFTER .init_array;
ASSERT(SIZEOF(.unused_constructors) <= 8, "A second crate has a constructor, which would not run. Build with --locked.");
