#pragma once

#include <type_traits>
#include <utility>

namespace drft {

template <class Signature>
class FunctionRef;

/// A borrowed callable, for arguments: it must not outlive the lambda or object that it was made from.
template <class Return, class... Arguments>
class FunctionRef<Return(Arguments...)> {
public:
    FunctionRef() = default;

    template <class Callable>
    requires(!std::is_same_v<std::remove_cvref_t<Callable>, FunctionRef> &&
             std::is_invocable_r_v<Return, Callable&, Arguments...>)
    FunctionRef(Callable&& callable) // NOLINT(bugprone-forwarding-reference-overload): the constraint excludes copies
        : callable_(const_cast<void*>(static_cast<const void*>(&callable))),
          call_([](void* target, Arguments... arguments) -> Return {
              return (*static_cast<std::remove_reference_t<Callable>*>(target))(std::forward<Arguments>(arguments)...);
          }) {}

    explicit operator bool() const { return call_ != nullptr; }
    Return operator()(Arguments... arguments) const { return call_(callable_, std::forward<Arguments>(arguments)...); }

private:
    void* callable_ = nullptr;
    Return (*call_)(void*, Arguments...) = nullptr;
};

} // namespace drft
