// A program that is built with RTTI and UBSan, which both need the type information of the library's objects.

#include <drft/base/tasks.hpp>
#include <drft/load/source.hpp>

int main() {
    drft::MemorySink sink;
    drft::FileSource file("absent");
    drft::ByteSource& source = file;
    drft::Allocator& allocator = drft::default_allocator();
    allocator.deallocate(allocator.allocate(8, 8), 8, 8);
    const auto pool = drft::ThreadPool::create(1);
    const bool works = sink.bytes().empty() && dynamic_cast<drft::RangeSource*>(&source) == &file &&
                       pool->thread_count() == 2 && drft::serial_tasks().thread_count() == 1;
    return works ? 0 : 1;
}
