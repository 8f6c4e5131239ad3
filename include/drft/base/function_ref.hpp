#pragma once

#include <type_traits>
#include <utility>

namespace drft {

template <class Signature>
class FunctionRef;

/// A borrowed callable: it must not outlive the lambda or object that it was made from. A lambda that is written in
/// place lasts only to the end of the statement, so name one that goes into a struct. A plain function may be given
/// too.
template <class Return, class... Arguments>
class FunctionRef<Return(Arguments...)> {
public:
    FunctionRef() = default;

    template <class Callable>
    requires(!std::is_same_v<std::remove_cvref_t<Callable>, FunctionRef> &&
             std::is_invocable_r_v<Return, Callable&, Arguments...>)
    FunctionRef(Callable&& callable) { // NOLINT(bugprone-forwarding-reference-overload): the constraint excludes copies
        using Decayed = std::decay_t<Callable>;
        if constexpr (std::is_function_v<std::remove_pointer_t<Decayed>>) {
            const Decayed function = callable;
            if (function == nullptr) return;
            target_ = reinterpret_cast<void*>(function);
            call_ = call<Decayed>;
        } else {
            target_ = const_cast<void*>(static_cast<const void*>(&callable));
            call_ = call<std::remove_reference_t<Callable>*>;
        }
    }

    explicit operator bool() const { return call_ != nullptr; }
    Return operator()(Arguments... arguments) const { return call_(target_, std::forward<Arguments>(arguments)...); }

private:
    template <class Pointer>
    static Return call(void* target, Arguments... arguments) {
        return (*reinterpret_cast<Pointer>(target))(std::forward<Arguments>(arguments)...);
    }

    void* target_ = nullptr;
    Return (*call_)(void*, Arguments...) = nullptr;
};

} // namespace drft
