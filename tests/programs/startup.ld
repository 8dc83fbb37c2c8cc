ENTRY(_start)
SECTIONS {
    . = 0x20000000;
    .text : { *(.init) *(.text*) }
    .data : ALIGN(8) { data_start = .; *(.sdata*) *(.data*) . = ALIGN(8); data_end = .; }
    .bss : ALIGN(8) { bss_start = .; *(.sbss*) *(.bss*) . = ALIGN(8); bss_end = .; }
    .stack (NOLOAD) : ALIGN(16) { . += 1024; stack_top = .; }
    data_image = LOADADDR(.data);
    bss_size = bss_end - bss_start;
}
