#include "load/residency/resource.hpp"

#include "load/decode/decode.hpp"

namespace drft::load_detail {

void Resource::run() {
    if (is_spent_)
        staged = {};
    else
        status = decode(*this, context_);
}

void ResourceList::push_back(Resource& resource) {
    unlink(resource);
    resource.list_ = this;
    resource.previous_ = std::exchange(back_, &resource);
    (resource.previous_ != nullptr ? resource.previous_->next_ : front_) = &resource;
    ++size_;
}

void ResourceList::unlink(Resource& resource) {
    ResourceList* list = std::exchange(resource.list_, nullptr);
    if (list == nullptr) return;
    (resource.previous_ != nullptr ? resource.previous_->next_ : list->front_) = resource.next_;
    (resource.next_ != nullptr ? resource.next_->previous_ : list->back_) = resource.previous_;
    resource.previous_ = resource.next_ = nullptr;
    --list->size_;
}

} // namespace drft::load_detail
